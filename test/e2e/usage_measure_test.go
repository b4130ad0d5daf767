//go:build e2e

package e2e

import (
	"flag"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

var waitsFor = flag.Duration("waits.duration", 0, "how long TestMeasureWaitEstimate sends load; 0 skips it")

// TestMeasureWaitEstimate compares the estimated waits with a client's own, for `make measure-waits`.
func TestMeasureWaitEstimate(t *testing.T) {
	if *waitsFor == 0 {
		t.Skip("run it with make measure-waits")
	}
	for name, c := range map[string]struct {
		least, most int
		perSecond   float64
		takes       time.Duration
	}{
		"200ms on one pod":  {1, 1, 3, 200 * time.Millisecond},
		"1s on two pods":    {2, 2, 1.6, time.Second},
		"5s on two pods":    {2, 2, 0.34, 5 * time.Second},
		"2s from zero pods": {0, 3, 1, 2 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			r, random := rig.New(t), rand.New(rand.NewPCG(1, 0))
			least := strconv.Itoa(c.least)
			svc := r.Service("shop").Concurrency(1).Env("START_DELAY", "10s").
				Set("initial-scale", least, "min-scale", least, "max-scale", strconv.Itoa(c.most)).Create()
			var offsets []time.Duration
			for at := 0.0; at < waitsFor.Seconds(); at += random.ExpFloat64() / c.perSecond {
				offsets = append(offsets, time.Duration(at*float64(time.Second)))
			}
			mean, p95 := meanAndP95(timeWaits(r, svc, offsets, func(int) time.Duration {
				return time.Duration((0.5 + random.Float64()) * float64(c.takes)).Round(time.Millisecond)
			}))
			time.Sleep(5 * time.Second) // The last reports are still to come.
			got := waitUsage(r, "shop", len(offsets))[0]
			r.Logf("MEASURED %s: requests %d, counted %.0f; mean wait %.2f s, estimated %.2f s; p95 %.2f s, estimated %.2f s",
				name, len(offsets), got.Requests, mean, got.MeanWaitSeconds, p95, got.P95WaitSeconds)
		})
	}
}
