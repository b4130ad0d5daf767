//go:build e2e

package bench

import (
	"sync"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
	"github.com/headroom-autoscaler/headroom/test/helpers/traffic"
)

// TestEvents sends a Service of each class the same ordinary event, on default settings.
// Each event comes at a time of its own, so that the node starts one crowd of pods at a time.
func TestEvents(t *testing.T) {
	const patient = 3 * time.Minute
	var recording sync.Mutex
	for _, event := range []struct {
		name, startDelay string
		slots            int64
		trace            traffic.Trace
		length, timeout  time.Duration
	}{
		{"Slowdown", "0s", 1, traffic.Paced(90*time.Second, traffic.Constant(4), traffic.During(20, 90, 1.5, 0.1)), 2 * time.Minute, 2 * time.Second},
		{"Ramp", "10s", 4, traffic.Paced(160*time.Second, traffic.Ramp(70, 130, 1, 16), traffic.Constant(1)), 210 * time.Second, patient},
		{"Pings, then jobs", "15s", 1, traffic.Merge(traffic.Paced(20*time.Second, traffic.Constant(1), traffic.Constant(0.02)), traffic.Batch(160, 5, 20)), 210 * time.Second, patient},
	} {
		t.Run(event.name, func(t *testing.T) {
			r := rig.New(t)
			var services []*rig.Service
			for _, c := range classes {
				b := r.Service(c.name).Concurrency(event.slots).Env("START_DELAY", event.startDelay)
				services = append(services, b.Set("class", c.annotation, "window-", "").Submit())
			}
			for _, s := range services {
				s.WaitReady()
			}
			played := r.Play(event.trace, event.length, event.timeout, services...)

			recording.Lock()
			defer recording.Unlock()
			for i, c := range classes {
				r.Logf("%s: pods started in %v, and went %v", c.name, played[i].StartTime, services[i].Revision.History())
				record(r, c, event.name+": mean wait (ms)", 1000*played[i].WaitSeconds.Mean)
				record(r, c, event.name+": callers lost", float64(played[i].Lost()))
				record(r, c, event.name+": pod-seconds", played[i].PodSeconds)
			}
			if loss := played[0].LossAgainst(&played[1].Figures); loss != "" {
				r.Logf("LOSS: %s", loss)
			}
		})
	}
}
