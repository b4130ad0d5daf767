package prewarm

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

const (
	s     = time.Second
	start = 15 * s
)

// driver wakes a Learner only when the engine would: for a request, and when the Forecast says so.
type driver struct {
	*Learner
	now     time.Duration
	traffic Traffic
	last    Forecast
	// guesses is when it began to want pods.
	guesses []time.Duration
}

func newDriver() *driver {
	return &driver{Learner: New(0), traffic: Traffic{LastArrival: -Never}, last: Forecast{Until: Never}}
}

func (f *Forecast) wants() bool { return f.Call || f.Rush > 0 }

func (d *driver) step(now time.Duration) {
	d.Observe(now, d.traffic)
	f := d.Forecast(now, start, true)
	if f.wants() && !d.last.wants() {
		d.guesses = append(d.guesses, now)
	}
	d.now, d.last = now, f
}

func (d *driver) sleep(until time.Duration) {
	for d.last.Until <= until {
		d.step(d.last.Until)
	}
}

// call reports whether a pod had been wanted for a start time.
func (d *driver) call(at time.Duration) (warm bool) {
	d.sleep(at)
	warm = d.last.Call && d.guesses[len(d.guesses)-1] <= at-start
	d.traffic.LastArrival = at
	d.step(at)
	return warm
}

// rush returns the pods that had been wanted for one of ten minutes.
func (d *driver) rush(at time.Duration, pods float64) (wanted int32) {
	d.sleep(at - start)
	wanted = d.last.Rush
	d.sleep(at)
	for d.traffic.Pods = pods; d.now < at+10*time.Minute; {
		d.step(max(d.now+s, at))
	}
	d.traffic.Pods = 0
	d.step(d.now + s)
	return wanted
}

func drawDuration(t *rapid.T, low, high time.Duration, label string) time.Duration {
	return time.Duration(rapid.Int64Range(int64(low/time.Millisecond), int64(high/time.Millisecond)).Draw(t, label)) * time.Millisecond
}

func TestATimerIsExpectedFromItsFourthCallAndOutlastsAMiss(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, period, missed := newDriver(), drawDuration(t, 2*time.Minute, day, "period"), rapid.IntRange(3, 30).Draw(t, "missed")
		for n, calls := 1, 0; n < 30; n++ {
			if n == missed {
				continue
			}
			if calls++; !d.call(time.Duration(n)*period+drawDuration(t, 0, 4*s, "jitter")) && calls > 3 {
				t.Fatalf("call %d is cold: %+v", n, d.calls.Series)
			}
		}
	})
}

func TestAPatternThatStopsIsDroppedWithinThreeMisses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, period, rushes := newDriver(), drawDuration(t, 4*time.Minute, day, "period"), rapid.Bool().Draw(t, "rushes")
		for n := range rapid.IntRange(4, 9).Draw(t, "events") {
			if rushes {
				d.rush(time.Duration(n+1)*day, 5)
			} else {
				d.call(time.Duration(n+1) * period)
			}
		}
		before := len(d.guesses)
		if d.sleep(d.now + 10*week); len(d.guesses) != before+3 || d.last != (Forecast{Until: Never}) {
			t.Fatalf("%d wrong guesses, and then %+v", len(d.guesses)-before, d.last)
		}
	})
}

func TestTwoTimersAndStraysAreToldApart(t *testing.T) {
	d, random := newDriver(), rand.New(rand.NewPCG(1, 1))
	calls := map[time.Duration]bool{}
	for n := range 48 {
		calls[time.Duration(n)*time.Hour+20*time.Minute+time.Duration(random.IntN(3))*s] = n > 3
		calls[time.Duration(n)*75*time.Minute+7*s] = n > 3
		for range 4 {
			calls[time.Duration(n)*time.Hour+time.Duration(random.Int64N(int64(time.Hour)))] = false
		}
	}
	var times []time.Duration
	for at := range calls {
		times = append(times, at)
	}
	slices.Sort(times)
	for _, at := range times {
		if recent := at-d.traffic.LastArrival < time.Minute; !d.call(at) && calls[at] && !recent {
			t.Errorf("the call at %v is cold", at)
		}
	}
}

func TestACallAmongOtherRequestsIsNoMiss(t *testing.T) {
	d := newDriver()
	for n := range 4 {
		d.call(time.Duration(n)*10*time.Minute + s)
	}
	for at := 35 * time.Minute; at < 95*time.Minute; at += s {
		d.call(at)
	}
	if !d.call(100*time.Minute + s) {
		t.Errorf("after a busy hour it has %+v", d.calls.Series)
	}
}

func TestAPodStaysForACallerThatUsuallyReturns(t *testing.T) {
	d, random := newDriver(), rand.New(rand.NewPCG(1, 1))
	for range 6 {
		d.call(d.now + time.Hour + time.Duration(random.Int64N(int64(3*time.Hour))))
		for range 3 {
			d.call(d.now + 70*s + time.Duration(random.Int64N(int64(100*s))))
		}
	}
	if f := d.last; f.Next.What != Return || f.Next.At != d.now+3*time.Minute || f.Soon != 1 || f.wants() {
		t.Errorf("it has %+v at %v", f, d.now)
	}
	if f := d.Forecast(d.now, start, false); f.Soon > 0 {
		t.Errorf("told not to, it has %+v", f)
	}
}

func TestRushes(t *testing.T) {
	const none = -1
	for name, c := range map[string]struct {
		// hour is when the rush comes on a day.
		hour func(day int) int
		// want has a letter for each day: c for a cold rush, W for a warm one, x for pods in vain, and X for both.
		want string
	}{
		"daily":                 {func(int) int { return 8 }, "ccWWWWWWW"},
		"weekdays":              {func(d int) int { return []int{8, 8, 8, 8, 8, none, none}[d%7] }, "ccWWWxxWWWWWxxWWWWW..WWWWW.."},
		"weekdays, from Friday": {func(d int) int { return []int{8, none, none, 8, 8, 8, 8}[d%7] }, "c..cWWWWxxWWWWWxxWWWWW..W"},
		"weekly":                {func(d int) int { return []int{8, none, none, none, none, none, none}[d%7] }, "c......c......W......W"},
		"the clocks go forward": {func(d int) int { return 8 - min(d/4, 1) }, "ccWWXWWWW"},
		"the clocks go back":    {func(d int) int { return 8 + min(d/4, 1) }, "ccWWXWWWW"},
	} {
		d, got := newDriver(), ""
		for n := range len(c.want) {
			before, letter := len(d.guesses), "."
			if hour := c.hour(n); hour != none {
				if letter = "c"; d.rush(time.Duration(n)*day+time.Duration(hour)*time.Hour+time.Duration(n*n%5)*10*s, 6.5) == 7 {
					letter, before = "W", before+1
				}
			}
			if d.sleep(time.Duration(n+1) * day); len(d.guesses) > before {
				letter = map[string]string{".": "x", "c": "X", "W": "?"}[letter]
			}
			got += letter
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestOneLargeDayDoesNotSizeTheNext(t *testing.T) {
	d := newDriver()
	var got []int32
	for n, pods := range []float64{60, 6, 6, 50, 6, 9, 9, 9} {
		got = append(got, d.rush(time.Duration(n)*day+time.Hour, pods))
	}
	if diff := cmp.Diff([]int32{0, 0, 6, 6, 6, 6, 9, 9}, got); diff != "" {
		t.Error(diff)
	}
}

// Whatever comes, a Memory is sound, and another Learner that takes it in expects the same.
func TestAMemoryCarriesTheForecast(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, period := newDriver(), drawDuration(t, time.Minute, day, "period")
		for range rapid.IntRange(1, 60).Draw(t, "events") {
			at := (d.now + period).Truncate(period) + drawDuration(t, 0, 5*s, "jitter")
			switch rapid.IntRange(0, 9).Draw(t, "kind") {
			case 0:
				d.rush(at, rapid.Float64Range(0.5, 1e7).Draw(t, "pods"))
			case 1, 2:
				d.call(d.now + drawDuration(t, quiet, 2*period, "gap"))
			default:
				d.call(max(at, d.now+quiet))
			}
			if d.last.Until <= d.now {
				t.Fatalf("at %v it asks to be woken at %v", d.now, d.last.Until)
			}
		}
		m, heir := d.Memory(d.now), New(d.now)
		if m == nil {
			return
		}
		heir.Restore(d.now, m)
		got, want := heir.Forecast(d.now, start, false), d.Forecast(d.now, start, false)
		if !m.Sound() || got.Next != want.Next {
			t.Fatalf("%+v gives %+v, want %+v", m, got, want)
		}
	})
}

func TestAStandbyKeepsTheCallsThatCameAfterTheRecord(t *testing.T) {
	const period = 437 * s
	leader, standby := newDriver(), newDriver()
	leader.call(period)
	leader.call(2 * period)
	standby.call(2*period + s/10)
	standby.call(3 * period)
	standby.Restore(standby.now, leader.Memory(leader.now))
	if standby.step(standby.now); !standby.call(4*period) || standby.last.Next.Seen != 4 {
		t.Errorf("it has %+v", standby.calls.Series)
	}
}

func TestCallsThatNobodyWatchedForAreNoMisses(t *testing.T) {
	old := newDriver()
	for n := range 4 {
		old.call(time.Duration(n+1) * time.Hour)
	}
	d := newDriver()
	d.Restore(30*time.Hour+time.Minute, old.Memory(old.now))
	if d.step(30*time.Hour + time.Minute); !d.call(31*time.Hour) || d.last.Next.Missed > 0 {
		t.Errorf("it has %+v", d.calls.Series)
	}
}

func TestAForecastDoesNotAllocate(t *testing.T) {
	d := newDriver()
	for n := range 4 {
		d.call(time.Duration(n+1) * time.Hour)
	}
	if n := testing.AllocsPerRun(100, func() { d.step(d.now + s) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

// Whoever may edit a Deployment may write its record.
func TestAnySoundMemoryCanBeFollowed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		series := func() (out Series) {
			events := func() (all []Event) {
				for at, n := -drawDuration(t, 0, 500*week, "age"), rapid.IntRange(2, 5).Draw(t, "events"); len(all) < n; at += drawDuration(t, 0, week, "gap") {
					all = append(all, Event{At: min(at, 0), Pods: rapid.Int32Range(1, mostPods).Draw(t, "pods")})
				}
				return all
			}
			p := Pattern{Events: events(), Period: drawDuration(t, leastPeriod/2, week, "period"), Cycle: rapid.Int32Range(1, 9).Draw(t, "cycle"), Spare: 2}
			copy(p.Absent[:], rapid.SliceOfN(rapid.Uint8Range(0, 3), 7, 7).Draw(t, "absent"))
			return Series{Patterns: []Pattern{p}, Strays: events()}
		}
		d, m := newDriver(), &Memory{Calls: series(), Rushes: series()}
		if d.Restore(0, m); !m.Sound() {
			t.Fatalf("%+v is not sound", m)
		}
		for d.step(0); d.now < time.Hour; {
			if d.call(d.now + drawDuration(t, quiet, 10*time.Minute, "call")); d.last.Until <= d.now {
				t.Fatalf("at %v it asks to be woken at %v", d.now, d.last.Until)
			}
		}
	})
}
