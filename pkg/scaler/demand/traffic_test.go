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
