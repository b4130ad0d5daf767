package demand

import (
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
