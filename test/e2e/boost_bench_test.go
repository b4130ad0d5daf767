//go:build e2e

package e2e

import (
	"flag"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

var (
	boostRounds = flag.Int("boost-rounds", 0, "Cold starts of each Service in TestBoostBenchmark; 0 skips it")
	boostWork   = flag.Int("boost-work", 20, "Millions of hashes that a start computes in TestBoostBenchmark")
)

// TestBoostBenchmark times a request to a Service at zero whose start is
// CPU-bound, with and without a 4x boost. The two take turns.
func TestBoostBenchmark(t *testing.T) {
	if *boostRounds == 0 {
		t.Skip("a measurement: run make bench-boost")
	}
	r := rig.NewSerial(t)
	sleeping := func(name string) *rig.Builder {
		return r.Service(name).CPU("50m", "200m").Env("START_WORK", strconv.Itoa(*boostWork)).Set("initial-scale", "0")
	}
	services := []*rig.Service{sleeping("plain").Create(), sleeping("boosted").Set("startup-cpu-boost", "4x").Create()}

	var requests, starts [2][]float64
	for range *boostRounds {
		for i, svc := range services {
			svc.Revision.WaitPods(0)
			began := time.Now()
			reply := svc.Get("")
			request, start := time.Since(began).Seconds(), reply.Listening.Sub(reply.Started).Seconds()
			if want := []int64{200, 800}[i]; reply.StartCPULimit != want || reply.Started.Before(began) {
				t.Fatalf("%+v is not a cold start at %dm", reply, want)
			}
			requests[i], starts[i] = append(requests[i], request), append(starts[i], start)
			t.Logf("%-8s first answer %5.2f s, of which the process took %5.2f s to listen", svc.Name, request, start)
		}
	}
	report := func(what string, seconds [2][]float64) {
		median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
		plain, boosted := median(seconds[0]), median(seconds[1])
		t.Logf("median %s: plain %.2f s, boosted %.2f s, %.2f times faster", what, plain, boosted, plain/boosted)
	}
	report("first answer", requests)
	report("process start", starts)
}
