package explain

import (
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/capacity"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/goal"
)

func TestWhatAPodManages(t *testing.T) {
	believed := capacity.Finding{Capacity: 4.96}
	for want, c := range map[string]struct {
		load     demand.Estimate
		capacity float64
	}{
		"a pod manages about 5 requests a second; 12 are arriving: 4 pods, at up to 70% of that": {
			demand.Estimate{Basis: demand.AtCapacity, Found: believed, Rate: 12.2, Pods: 4}, 4.96,
		},
		"a pod manages about 5 requests a second; 0.35 are arriving: 4 pods, kept for a recent peak": {
			demand.Estimate{Basis: demand.AtCapacity, Found: believed, Rate: 0.35, Pods: 4, Held: 3}, 4.96,
		},
		"a pod manages about 5 requests a second; 10 are arriving: 9 pods, for the newest arrivals": {
			demand.Estimate{Basis: demand.AtCapacity, Found: believed, Rate: 9.99, Pods: 9}, 4.96,
		},
		"no wait measured yet, goal p95 500ms: a pod manages about 5 requests a second; 12 are arriving: 4 pods, at up to 70% of that": {
			demand.Estimate{Basis: demand.AtCapacity, Found: believed, Rate: 12.2, Pods: 4, Goal: &goal.Status{}}, 4.96,
		},
		"60 requests in flight, and answers have turned slow: trying 4 pods, to see whether they help": {
			demand.Estimate{Basis: demand.AtCapacity, Found: capacity.Finding{Capacity: 1, Most: 4}, Newest: 60, Pods: 4}, 0,
		},
		"1700 requests in flight: 25 pods needed, at 70 a pod; " + Futile: {
			demand.Estimate{Found: capacity.Finding{Futile: true}, Newest: 1700, Pods: 25}, 0,
		},
	} {
		var f Facts
		f.Plan.Load, f.Settings.Sizing = c.load, demand.Sizing{Capacity: 100, Target: 70, Goal: goal.Goal{Percentile: 95, Limit: 500 * time.Millisecond}}
		if got := f.Steps()[0].Text; got != want || f.Decision().PodCapacity != c.capacity {
			t.Errorf("got  %s, and a capacity of %v\nwant %s", got, f.Decision().PodCapacity, want)
		}
	}
}
