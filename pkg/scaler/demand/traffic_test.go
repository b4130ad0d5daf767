package demand

import (
	"math"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

func TestRequestsInAMetersFirstSecondsAreCounted(t *testing.T) {
	m := NewMeter(0, Sizing{Capacity: 1, Target: 1, Slots: 1, Window: time.Minute})
	m.Demand(0, 1, false)
	for i, r := range []observe.Report{{Concurrency: 4, Requests: 5}, {Concurrency: 2}, {}} {
		r.Source = "activator"
		m.Report(time.Duration(i)*time.Second+time.Millisecond, r)
	}
	m.Demand(time.Minute, 1, true)
	if got := m.Traffic(); got.Arrived != 5 || got.Waits.Requests != 5 || got.Waits.Seconds < 3 {
		t.Errorf("five requests, which waited for 4 s in all, gave %+v", got)
	}
}

func TestARequestInFlightHasArrived(t *testing.T) {
	m := NewMeter(0, Sizing{Capacity: 1, Target: 1, Slots: 1, Window: time.Minute})
	m.Report(time.Minute, observe.Report{Source: "activator", Concurrency: 4, Requests: 5})
	if got := m.Traffic(); got.InFlight != 4 || got.Arrived != 5 {
		t.Errorf("got %+v", got)
	}
}

func TestTimeInFlightIsWhatWasMeasured(t *testing.T) {
	for name, c := range map[string]struct {
		reports []observe.Report
		scrape  observe.Scrape
		want    float64
	}{
		"a ping is not taken for a second's work": {reports: []observe.Report{{Concurrency: 1, Requests: 1}, {}, {}}},
		"an announced request is added back":      {reports: []observe.Report{{Concurrency: 1, Requests: 1}, {Concurrency: 2, Requests: 2}, {Concurrency: 3}, {}}, want: 6},
		"requests past the activator count":       {scrape: observe.Scrape{Asked: 2, Answered: 1, Concurrency: 4, Requests: 1}, want: 80},
	} {
		m := NewMeter(0, Sizing{Capacity: 100, Target: 70, Window: time.Minute})
		m.Demand(0, 2, true)
		m.Scraped(0, c.scrape)
		for i, r := range c.reports {
			r.Source = "activator"
			m.Report(time.Duration(i)*time.Second, r)
		}
		m.Demand(10*time.Second, 2, true)
		if got := m.Traffic().Spent; got != c.want {
			t.Errorf("%s: %v request-seconds, want %v", name, got, c.want)
		}
	}
}

// calls gives a Meter with one pod of one slot the reports of requests that never overlap. They go to the activators in turn.
func calls(activators int, gap, takes time.Duration) Traffic {
	const tick = 10 * time.Millisecond
	type activator struct {
		tracking, announced bool
		since, busy         time.Duration
		requests            float64
	}
	m, all := NewMeter(0, Sizing{Capacity: 1, Target: 1, Slots: 1, Window: time.Minute}), make([]activator, activators)
	for now := time.Duration(0); now < 2*time.Minute; now += tick {
		for i := range all {
			a, name := &all[i], string(rune('a'+i))
			mine := now >= 5*time.Second && now < 100*time.Second && int(now/gap)%activators == i
			if mine && now%gap == 0 {
				if !a.tracking {
					*a = activator{tracking: true, announced: true, since: now}
					m.Report(now, observe.Report{Source: name, Concurrency: 1, Requests: 1})
				}
				a.requests++
			}
			if mine && a.tracking && now%gap < takes {
				a.busy += tick
			}
			if a.tracking && (now+tick+time.Duration(i+1)*370*time.Millisecond)%time.Second == 0 {
				r := observe.Report{Source: name, Concurrency: float64(a.busy) / float64(now+tick-a.since), Requests: a.requests}
				tracking := r.Concurrency > 0
				if a.announced {
					r.Concurrency, r.Requests = max(0, r.Concurrency-1), r.Requests-1
				}
				m.Report(now, r)
				*a = activator{tracking: tracking, since: now + tick}
			}
		}
		m.Demand(now, 1, true)
	}
	return m.Traffic()
}

func TestCallsThatNeverOverlapAreNotTakenToWait(t *testing.T) {
	for activators := 1; activators <= 3; activators++ {
		for _, ms := range []int{300, 700, 1100, 1500, 2300, 4000} {
			for _, share := range []int{10, 50, 90} {
				gap := time.Duration(ms) * time.Millisecond
				if waits := calls(activators, gap, time.Duration(ms*share/100)*time.Millisecond).Waits; waits.Quantile(0.95) > 0 {
					t.Errorf("%d activators, a call of %d%% of every %v: the p95 wait is %.2f s", activators, share, gap, waits.Quantile(0.95))
				}
			}
		}
	}
}

// An activator uses a pod some seconds before Kubernetes calls it ready, and for a moment after it is deleted.
func TestACallThatEndsAtOnceHasNotWaitedThoughNoPodIsReady(t *testing.T) {
	for name, c := range map[string]struct {
		reports []float64
		wait    float64
	}{
		"it is answered":   {[]float64{0, 0}, 0},
		"it waits for 5 s": {[]float64{0, 1, 1, 1, 1, 0}, 5},
	} {
		m := NewMeter(0, Sizing{Capacity: 1, Target: 1, Slots: 1, Window: time.Minute})
		m.Report(time.Minute+100*time.Millisecond, observe.Report{Source: "activator", Concurrency: 1, Requests: 1})
		for i, inFlight := range c.reports {
			m.Report(time.Minute+time.Duration(i+1)*time.Second+50*time.Millisecond, observe.Report{Source: "activator", Concurrency: inFlight})
		}
		m.Demand(2*time.Minute, 0, true)
		if waits := m.Traffic().Waits; waits.Requests != 1 || math.Abs(waits.Quantile(0.95)-c.wait) > c.wait/4 {
			t.Errorf("%s: the p95 of %v requests is %.1f s", name, waits.Requests, waits.Quantile(0.95))
		}
	}
}
