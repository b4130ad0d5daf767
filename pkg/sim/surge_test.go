package sim_test

import (
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/sim"
	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

// A new Revision plans with a service time that errs long, most of all while it has a queue. That margin is no work,
// though the load is within a twentieth of needing another pod.
func TestTheMarginOfAServiceTimeDoesNotRaiseTheSurgeLimit(t *testing.T) {
	for _, pods := range []int32{3, 4, 8} {
		for _, slots := range []int32{1, 4} {
			for _, length := range []time.Duration{250 * time.Millisecond, time.Second, 3 * time.Second} {
				for _, history := range []time.Duration{25 * time.Second, editAt} {
					gap := time.Duration(float64(length) / (0.95 * 0.7 * float64(pods*slots)))
					d := deploy{annotations: "rollout-max-surge=1", slots: slots, pods: pods, rate: 1, start: 5 * time.Second, vary: func(s *sim.Scenario) {
						s.Requests, s.Start.KeepFor = nil, editAt
						for at := editAt - history; at < s.For; at += gap {
							s.Requests = append(s.Requests, trace.Request{Arrival: at, Duration: length})
						}
					}}
					if r := d.run(t, "headroom"); mostPodsUntil(r, time.Hour) > pods+1 {
						t.Errorf("%d pods of %d slots, after %v of %v requests:%s", pods, slots, history, length, story(r))
					}
				}
			}
		}
	}
}
