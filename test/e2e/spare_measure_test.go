//go:build e2e

package e2e

import (
	"context"
	"flag"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

var (
	spareFor  = flag.Duration("spare.duration", 0, "how long TestMeasureBusyPods sends load; 0 skips it")
	spareSeed = flag.Uint64("spare.seed", 1, "seed of that load")
)

// job is a request that keeps its pod for length, counted from when it gets one.
type job struct{ at, length time.Duration }

// mixedJobs is a wave every 30 s of four requests of 4 to 8 s and two of 20 to 28 s, in any order, over a
// trickle of half-second requests about three seconds apart.
func mixedJobs(seed uint64, total time.Duration) []job {
	random := rand.New(rand.NewPCG(seed, 0))
	between := func(low, high time.Duration) time.Duration {
		return low + time.Duration(random.Int64N(int64(high-low)))
	}
	var jobs []job
	for wave := time.Duration(0); wave+30*time.Second <= total; wave += 30 * time.Second {
		for i := range 6 {
			length := between(4*time.Second, 8*time.Second)
			if i < 2 {
				length = between(20*time.Second, 28*time.Second)
			}
			jobs = append(jobs, job{wave + between(0, time.Second), length})
		}
	}
	for at := time.Duration(0); at < total; at += between(time.Second, 5*time.Second) {
		jobs = append(jobs, job{at, 500 * time.Millisecond})
	}
	return jobs
}

// occupancy is a request's time on a pod.
type occupancy struct {
	pod      string
	from, to time.Time
}

func runJobs(r *rig.Rig, svc *rig.Service, jobs []job) []occupancy {
	served := make([]occupancy, len(jobs))
	var running sync.WaitGroup
	for i, j := range jobs {
		running.Go(func() {
			time.Sleep(j.at)
			ctx, hangUp := context.WithCancel(r.Ctx)
			defer hangUp()
			err := svc.Open(ctx, "hold", func(reply rig.Reply) {
				served[i] = occupancy{reply.Pod, time.Now(), time.Now().Add(j.length)}
				time.AfterFunc(j.length, hangUp)
			})
			if ctx.Err() == nil {
				r.T.Errorf("a request to %s failed: %v", svc.Name, err)
			}
		})
	}
	running.Wait()
	return served
}

// casualties counts a Revision's ready pods that were terminated; those of them that had a request; and those
// of these for which an idle pod stayed instead. drain is how long those requests still had to run.
func casualties(revision string, lives map[string]podLife, served []occupancy) (all, busy, needless int, drain time.Duration) {
	remaining := func(pod string, at time.Time) time.Duration {
		i := slices.IndexFunc(served, func(o occupancy) bool { return o.pod == pod && o.from.Before(at) && o.to.After(at) })
		if i < 0 {
			return 0
		}
		return served[i].to.Sub(at)
	}
	for name, life := range lives {
		at := life.deleted
		if life.revision != revision || at.IsZero() || life.ready.IsZero() {
			continue
		}
		all++
		left := remaining(name, at)
		if left == 0 {
			continue
		}
		busy++
		for other, o := range lives {
			// The pods of one scale-in are deleted a few milliseconds apart.
			stays := o.deleted.IsZero() || o.deleted.After(at.Add(500*time.Millisecond))
			if o.revision == revision && stays && !o.ready.IsZero() && o.ready.Before(at) && remaining(other, at) == 0 {
				needless, drain = needless+1, drain+left
				break
			}
		}
	}
	return all, busy, needless, drain
}

// TestMeasureBusyPods sends the same requests to a Service of each class at once. See docs/design/architecture.md.
func TestMeasureBusyPods(t *testing.T) {
	if *spareFor == 0 {
		t.Skip("a measurement: run make measure-spare")
	}
	r := rig.New(t)
	lives, jobs := watchPodLives(r), mixedJobs(*spareSeed, *spareFor)
	build := func(name string) *rig.Builder {
		return r.Service(name).Concurrency(1).Set("target-utilization-percentage", "100", "min-scale", "1", "max-scale", "6")
	}
	services := []*rig.Service{build("headroom").Submit(), build("kpa").KPA().Submit()}
	for _, svc := range services {
		svc.WaitReady()
		svc.Host()
	}

	served := make([][]occupancy, len(services))
	var running sync.WaitGroup
	for i, svc := range services {
		running.Go(func() { served[i] = runJobs(r, svc, jobs) })
	}
	running.Wait()

	t.Logf("%d requests to each over %s, seed %d", len(jobs), *spareFor, *spareSeed)
	for i, svc := range services {
		all, busy, needless, drain := casualties(svc.Revision.Name, lives(), served[i])
		t.Logf("%-8s terminated %d pods, %d busy, %d busy while an idle one stayed (their requests had %s to run)",
			svc.Name, all, busy, needless, drain.Round(100*time.Millisecond))
	}
}
