package demand

import (
	"fmt"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

var oneAtATime = Sizing{Capacity: 1, Target: 1, Slots: 1, Window: time.Minute}

func report(source string, concurrency, requests float64) observe.Report {
	return observe.Report{Source: source, Concurrency: concurrency, Requests: requests}
}

func TestTheFirstRequestIsAddedBack(t *testing.T) {
	for name, c := range map[string]struct {
		wire []observe.Report
		want []float64
	}{
		"one waiting request":  {[]observe.Report{report("a", 1, 1), report("a", 0, 0), report("a", 1, 0), report("a", 0, 0)}, []float64{1, 1, 1, 0}},
		"a burst":              {[]observe.Report{report("a", 1, 1), report("a", 7, 7), report("a", 8, 0)}, []float64{1, 8, 8}},
		"listening began late": {[]observe.Report{report("a", 1, 0), report("a", 1, 0)}, []float64{1, 1}},
		"two activators":       {[]observe.Report{report("a", 1, 1), report("b", 1, 1), report("a", 2, 2), report("b", 0, 0)}, []float64{1, 2, 4, 4}},
		"a second waking":      {[]observe.Report{report("a", 1, 1), report("a", 0, 0), report("a", 0, 0), report("a", 1, 1), report("a", 0, 0)}, []float64{1, 1, 0, 1, 1}},
	} {
		m := NewMeter(0, oneAtATime)
		for i, r := range c.wire {
			now := time.Duration(i) * time.Second
			m.Report(now, r)
			if got := m.Demand(now, 0, true).Newest; got != c.want[i] {
				t.Errorf("%s: after message %d the load is %v, want %v", name, i, got, c.want[i])
			}
		}
	}
}

func TestABurstFromZeroCountsInFullAtOnce(t *testing.T) {
	// Eight requests arrive a quarter of a second before the report. With a pod, they may have been served.
	for ready, want := range map[[2]int32]float64{{0, 0}: 8, {0, 1}: 2, {1, 0}: 2, {1, 1}: 2} {
		m := NewMeter(0, oneAtATime)
		m.Demand(0, ready[0], true)
		m.Report(0, report("a", 1, 1))
		m.Demand(0, ready[1], true)
		m.Report(time.Second/4, report("a", 1, 7))
		if got := m.Demand(time.Second/4, ready[1], true).Newest; got != want {
			t.Errorf("with %d pods and then %d the load is %v, want %v", ready[0], ready[1], got, want)
		}
	}
}

func TestADeadActivatorsLoadExpires(t *testing.T) {
	m := NewMeter(0, oneAtATime)
	m.Report(0, report("dies", 5, 0))
	for now := time.Duration(0); now <= 10*time.Second; now += time.Second {
		m.Report(now, report("lives", 2, 0))
		want := 7.0
		if now >= reportLife {
			want = 2
		}
		if got := m.Demand(now, 7, true).Newest; got != want {
			t.Errorf("at %v the load is %v, want %v", now, got, want)
		}
	}
}

func TestLoadThatChangesPathIsNotCountedTwice(t *testing.T) {
	// One source shows the move a second and a half before the other.
	for _, toPods := range []bool{true, false} {
		m := NewMeter(0, oneAtATime)
		for now := time.Duration(0); now < 30*time.Second; now += 500 * time.Millisecond {
			from, to := 10.0, 0.0
			if now >= 10*time.Second {
				to = 10
			}
			if now >= 11500*time.Millisecond {
				from = 0
			}
			if !toPods {
				from, to = to, from
			}
			m.Report(now, report("a", from, 0))
			m.Scraped(now, observe.Scrape{Concurrency: to, Asked: 10, Answered: 10})
			if d := m.Demand(now, 10, true); d.Newest != 10 || d.Pods != 10 {
				t.Fatalf("to pods %v, at %v: %+v", toPods, now, d)
			}
		}
	}
}

func TestLoadThatStaysOnBothPathsIsSummed(t *testing.T) {
	m := NewMeter(0, oneAtATime)
	for now := time.Duration(0); now <= 2*time.Second; now += time.Second {
		m.Report(now, report("a", 3, 0))
		m.Scraped(now, observe.Scrape{Concurrency: 4, Asked: 4, Answered: 4})
	}
	if got := m.Demand(2*time.Second, 4, true).Newest; got != 7 {
		t.Errorf("the load is %v, want 7", got)
	}
}

func TestAPodThatDoesNotAnswerIsNotIdle(t *testing.T) {
	m := NewMeter(0, oneAtATime)
	for _, round := range []observe.Scrape{{Concurrency: 3, Answered: 3, Asked: 4}, {Asked: 4}} {
		m.Scraped(0, round)
		if got := m.Demand(0, 4, true).Newest; got != 4 {
			t.Errorf("after %+v the load is %v, want 4", round, got)
		}
	}
}

func TestEverNewSourcesTakeBoundedMemory(t *testing.T) {
	m := NewMeter(0, oneAtATime)
	for i := range 2 * maxSources {
		m.Report(0, report(fmt.Sprint(i), 1, 0))
	}
	if len(m.sources) != maxSources {
		t.Errorf("%d sources are kept", len(m.sources))
	}
}
