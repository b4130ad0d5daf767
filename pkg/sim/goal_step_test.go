package sim_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/sim"
	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

// However calm the hours before, a queue that a step makes is not waited out: most of its pods are ordered within 10 s.
func TestAGoalAsksForPodsSoonAfterAStep(t *testing.T) {
	const stepAt = 4 * time.Hour
	for i, c := range []struct {
		slots         int32
		start         time.Duration
		before, after float64
	}{
		{1, 30 * time.Second, 3, 30},
		{4, 30 * time.Second, 3, 30},
		{1, 2 * time.Minute, 1, 10},
		{2, 10 * time.Second, 5, 20},
	} {
		d := deploy{annotations: "target-wait=p95=1s", slots: c.slots, pods: 5, rate: 1, start: c.start, after: []time.Duration{}}
		d.vary = func(s *sim.Scenario) {
			s.For, s.Requests = stepAt+time.Minute, nil
			random, rate := rand.New(rand.NewPCG(uint64(i), 2)), c.before
			for at := time.Duration(0); at < s.For; at += time.Duration(random.ExpFloat64() / rate * float64(time.Second)) {
				if s.Requests = append(s.Requests, trace.Request{Arrival: at, Duration: time.Second}); at >= stepAt {
					rate = c.after
				}
			}
		}
		if row := rows(&d.run(t, "headroom").Timeline)[stepAt/time.Second+10]; float64(row.Desired*c.slots) < c.after*2/3 {
			t.Errorf("%+v: 10 s after the step it has %+v", c, row)
		}
	}
}
