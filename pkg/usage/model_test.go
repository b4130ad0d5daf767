package usage

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// request is one in a trace, in seconds.
type request struct{ arrives, takes float64 }

func poisson(seed uint64, rate, takes float64, seconds int) (trace []request) {
	random := rand.New(rand.NewPCG(seed, 0))
	for at := random.ExpFloat64() / rate; at < float64(seconds); at += random.ExpFloat64() / rate {
		trace = append(trace, request{at, takes * (0.5 + random.Float64())})
	}
	return trace
}

// serveOn runs a trace on pods of one slot, and returns each second as it would be reported, and the mean wait.
func serveOn(pods int32, trace []request, seconds int) (reports []Second, meanWait float64) {
	reports, free := make([]Second, seconds), make([]float64, pods)
	for _, r := range trace {
		starts := max(r.arrives, slices.Min(free))
		ends := starts + r.takes
		free[slices.Index(free, slices.Min(free))], meanWait = ends, meanWait+(starts-r.arrives)/float64(len(trace))
		reports[int(r.arrives)].Arrivals++
		for s := int(r.arrives); s <= int(ends); s++ {
			reports[s].Load.InFlight += min(ends, float64(s+1)) - max(r.arrives, float64(s))
		}
	}
	for i := range reports {
		reports[i].Ready, reports[i].Load.Slots = pods, 1
	}
	return reports, meanWait
}

func modelled(m *Model, reports []Second, desired int32) (sum Totals) {
	for i, s := range reports {
		s.Desired, s.StartTime = desired, 20*time.Second
		pods, load, waits := m.Step(time.Duration(i)*time.Second, s)
		used := Of(pods, 0, load, 1)
		used.Waits = waits
		sum.Merge(&used, 1)
	}
	return sum
}

func TestTheModelIsNearWhatOtherPodsWouldHaveGiven(t *testing.T) {
	const seconds = 7200
	for _, c := range []struct {
		rate, takes  float64
		real, shadow int32
	}{{0.35, 10, 4, 4}, {0.35, 10, 8, 4}, {0.35, 10, 4, 6}, {2.7, 2, 10, 6}, {2.7, 2, 6, 8}, {0.08, 60, 9, 6}, {0.08, 60, 6, 9}, {18, 0.2, 8, 4}} {
		trace := poisson(1, c.rate, c.takes, seconds)
		reports, measured := serveOn(c.real, trace, 2*seconds)
		_, want := serveOn(c.shadow, trace, 2*seconds)
		got := modelled(NewModel(c.shadow), reports, c.shadow)
		t.Logf("%+v: real pods %.2f s, the shadow's %.2f s, modelled %.2f s", c, measured, want, got.Waits.Mean())
		if !near(got.Waits.Mean(), want, 0.2+max(want, measured)/4) || !near(got.Waits.Requests, float64(len(trace)), 1) {
			t.Errorf("%+v: %.0f requests waited %.2f s, want %d and %.2f s", c, got.Waits.Requests, got.Waits.Mean(), len(trace), want)
		}
		if work := float64(len(trace)) * c.takes; !near(got.Pods[Busy], work, work/10) {
			t.Errorf("%+v: busy for %.0f s, want %.0f", c, got.Pods[Busy], work)
		}
	}
}

func TestModelledPodsStartAndDrain(t *testing.T) {
	m := NewModel(1)
	var got Totals
	for i := range 120 {
		desired := int32(3)
		if i >= 10 {
			desired = 2
		}
		if i >= 60 {
			desired = 0
		}
		pods, load, _ := m.Step(time.Duration(i)*time.Second, Second{Desired: desired, StartTime: 20 * time.Second})
		used := Of(pods, 0, load, 1)
		got.Merge(&used, 1)
	}
	if want := (Seconds{Spare: 60 + 40, Starting: 10 + 20, Terminating: 3 * 30}); got.Pods != want {
		t.Errorf("got %v, want %v", got.Pods, want)
	}
}

// One real pod that manages five requests a second gets some, and its answers slow for one cause or another.
func TestTheModelIsQuickerOnlyWhereThePodsWereFull(t *testing.T) {
	for name, c := range map[string]struct {
		arrivals float64
		desired  int32
		slow     bool
	}{
		"too many for one pod, on four": {12, 4, false},
		"too many, on two":              {12, 2, true},
		"a stalled database, on four":   {2, 4, true},
	} {
		m, pace, slow := NewModel(c.desired), Pace{}, 0
		for i := range 120 {
			load := Load{InFlight: 1, Quick: 0.2, Capacity: 5}
			if i > 20 {
				load.InFlight = float64(i-20) * min(c.arrivals, 7)
			}
			pace.Observe(c.arrivals, load)
			pods, modelled, _ := m.Step(time.Duration(i)*time.Second, Second{Desired: c.desired, Ready: 1, Load: load, Arrivals: c.arrivals, Pace: pace})
			if pace.Slow(modelled, pods.Ready) {
				slow++
			}
		}
		if (slow > 80) != c.slow || !c.slow && slow > 0 {
			t.Errorf("%s: %d of 120 s are slow", name, slow)
		}
	}
}

func TestWhatIsSlow(t *testing.T) {
	for name, c := range map[string]struct {
		rate  float64
		load  Load
		ready int32
		slow  bool
	}{
		"a cold start":                 {0.2, Load{InFlight: 1}, 0, true},
		"a queue of two seconds":       {5, Load{InFlight: 12, Slots: 2}, 1, true},
		"a queue of a moment":          {50, Load{InFlight: 12, Slots: 2}, 1, false},
		"long requests":                {1, Load{InFlight: 30, Quick: 28}, 1, false},
		"crowded pods":                 {10, Load{InFlight: 30, Quick: 0.2}, 1, true},
		"ten times 20 ms is still not": {100, Load{InFlight: 20, Quick: 0.02}, 1, false},
		"open sockets":                 {0, Load{InFlight: 30}, 1, false},
	} {
		if pace := (Pace{c.rate}); pace.Slow(c.load, c.ready) != c.slow {
			t.Errorf("%s: want slow %v", name, c.slow)
		}
	}
}

func TestAStartThatWasNeverTimedIsNoQuickerThanTheRealOne(t *testing.T) {
	m := NewModel(0)
	for i, ready := range []int32{0, 0, 0, 1} {
		if pods, _, _ := m.Step(time.Duration(i)*time.Second, Second{Desired: 1, Ready: ready, Load: Load{InFlight: 1}}); pods.Ready != ready {
			t.Errorf("after %d s it has %+v", i, pods)
		}
	}
}
