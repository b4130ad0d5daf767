package sim

import (
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

// futility notes the times at which a Headroom says that more pods have not helped.
type futility struct {
	Headroom
	first, last time.Duration
}

func (f *futility) Step(now time.Duration, ready int32, startTime time.Duration) Order {
	order := f.Headroom.Step(now, ready, startTime)
	if f.member.Plan.Load.Found.Futile {
		if f.last = now; f.first == 0 {
			f.first = now
		}
	}
	return order
}

func TestAStalledDatabaseIsSaidNotToBeHelpedByPods(t *testing.T) {
	const from, until = 5 * time.Minute, 6 * time.Minute
	s := Scenario{Start: Start{Pods: 1}, StartTime: 20 * time.Second}
	for at := time.Duration(0); at < 15*time.Minute; at += 200 * time.Millisecond {
		r := trace.Request{Arrival: at, Duration: 200 * time.Millisecond}
		if at >= from && at < until {
			r.Duration = 20 * time.Second
		}
		s.Requests = append(s.Requests, r)
	}
	var f futility
	f.Settings = annotation.Resolve(annotation.NewPodAutoscaler(map[string]string{annotation.Prefix + "target": "5"}, 0), annotation.DefaultCluster(), nil).Settings
	if _, err := Run(t.Context(), &s, &f); err != nil {
		t.Fatal(err)
	}
	if f.first < from || f.first > until || f.last > until+2*time.Minute {
		t.Errorf("it says so from %v to %v", f.first, f.last)
	}
}
