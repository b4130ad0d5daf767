//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// path is one of the two ways that load reaches the controller.
type path struct {
	*rig.Rig
	serve bool
}

// onBothPaths runs a test with the activator in the request path, and out of it.
func onBothPaths(t *testing.T, test func(p path)) {
	t.Helper()
	t.Parallel()
	t.Run("Proxy", func(t *testing.T) { test(path{rig.New(t), false}) })
	t.Run("Serve", func(t *testing.T) { test(path{rig.New(t), true}) })
}

// service begins a Service whose pods are full at perPod requests.
func (p path) service(perPod int64) *rig.Builder {
	if p.serve {
		// A soft limit: nothing balances by load here, so a hard one would queue.
		return p.Service("app").Set("target", strconv.FormatInt(perPod, 10), "target-burst-capacity", "0")
	}
	return p.Service("app").Concurrency(perPod)
}

// create creates the Service and waits until requests take this path.
func (p path) create(b *rig.Builder) *rig.Service {
	p.T.Helper()
	svc := b.Create()
	if p.serve {
		svc.Revision.WaitServe()
	} else {
		svc.Revision.WaitProxy()
	}
	return svc
}

func waitDecidedBy(r *rig.Rig, v *rig.Revision, reason string) (message string) {
	r.T.Helper()
	r.Eventually(v.Name+" decided by "+reason, func() error {
		c := v.WaitCondition("Decided", corev1.ConditionTrue)
		message = c.Message
		return rig.Equal(c.Reason, reason)
	})
	return message
}

func TestBufferAndBounds(t *testing.T) {
	onBothPaths(t, func(p path) {
		svc := p.create(p.service(1).Set("scale-buffer", "1", "min-scale", "2", "max-scale", "4"))
		v := svc.Revision
		v.WaitPods(2)
		waitDecidedBy(p.Rig, v, "MinScale")

		load := svc.Hold(2)
		v.WaitPods(3)
		waitDecidedBy(p.Rig, v, "Buffer")

		load.Set(4)
		load.WaitServed(4)
		v.WaitPods(4)
		if message := waitDecidedBy(p.Rig, v, "MaxScale"); !strings.Contains(message, "buffer is short") {
			p.T.Errorf("the condition says %q, and nothing of the buffer", message)
		}

		// A live edit makes no Revision and restarts no pod.
		before := v.PodNames()
		v.Annotate("max-scale", "5")
		v.WaitPods(5)
		for _, pod := range v.Pods() {
			before = slices.DeleteFunc(before, func(name string) bool { return name == pod.Name && pod.DeletionTimestamp == nil })
			for _, c := range pod.Status.ContainerStatuses {
				p.Must(rig.Equal(c.RestartCount, 0))
			}
		}
		if len(before) > 0 {
			p.T.Errorf("the edit replaced pods %v", before)
		}
		p.Must(rig.Equal(svc.Object().Status.LatestCreatedRevisionName, v.Name))

		load.Set(0)
		v.WaitPods(2)
		p.Must(rig.Equal(v.History().Max(), 5))
	})
}

func TestRangeHoldsInsideItsBand(t *testing.T) {
	onBothPaths(t, func(p path) {
		svc := p.create(p.service(10).Set("scale-range", "30-75", "min-scale", "1"))
		v := svc.Revision

		load := svc.Hold(9) // 90% of one pod.
		v.WaitPods(2)
		load.Set(14) // 70% of two; with no band, that would be three.
		load.WaitServed(14)
		v.StaysAt(2, 8*time.Second)
		load.Set(7) // 35% of two, and 70% of one.
		v.StaysAt(2, 14*time.Second)
		load.Set(4)
		v.WaitReplicas(1)
	})
}

func TestVelocities(t *testing.T) {
	onBothPaths(t, func(p path) {
		const period = 6 * time.Second
		svc := p.create(p.service(1).Set("scale-up-velocity", "1/6s", "scale-down-velocity", "1/6s",
			"target-utilization-percentage", "100", "min-scale", "1"))
		v := svc.Revision

		load := svc.Hold(4)
		load.WaitServed(4)
		v.WaitReplicas(4)
		load.Set(0)
		v.WaitReplicas(1)

		p.Eventually("the history", func() error { return rig.Equal(v.History().Last(), 1) })
		history := v.History()
		if diff := cmp.Diff([]int{1, 2, 3, 4, 3, 2, 1}, history.Counts()); diff != "" {
			p.T.Fatalf("replicas (-want +got):\n%s", diff)
		}
		// The times are those of a watch, which a busy machine can bunch up.
		for _, steps := range [][2]int{{1, 3}, {4, 6}} {
			if took := history[steps[1]].At.Sub(history[steps[0]].At); took < 2*period-3*time.Second {
				p.T.Errorf("three steps took %v, under two periods: %s", took, history)
			}
		}
	})
}

func TestTemplateEditDrainsTheOldRevision(t *testing.T) {
	onBothPaths(t, func(p path) {
		svc := p.create(p.service(10).Set("min-scale", "1", "scale-buffer", "1", "scale-down-delay", "1h",
			"scale-to-zero-pod-retention-period", "1h", "scale-down-velocity", "1/10m"))
		old := svc.Revision
		svc.Loop(2, "sleep=300ms")
		old.WaitPods(2)

		edited := time.Now()
		next := svc.Edit("scale-buffer", "2")
		svc.WaitReady()
		next.WaitPods(3)
		old.WaitPods(0)

		if counts := old.History().Since(edited).Counts(); !slices.IsSortedFunc(counts, func(a, b int) int { return b - a }) {
			p.T.Errorf("the old Revision rose on its way to zero: %v", counts)
		}
	})
}

func TestDelays(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("app").Concurrency(1).Set("scale-up-delay", "10s", "scale-down-delay", "1h",
		"target-utilization-percentage", "100").Create()
	v := svc.Revision

	load := svc.Hold(2)
	v.StaysAt(1, 7*time.Second)
	v.WaitPods(2)
	load.Set(0)
	waitDecidedBy(r, v, "ScaleDownDelay")
	v.StaysAt(2, 3*time.Second)
	v.Annotate("scale-down-delay", "1s")
	v.WaitReplicas(0)
}

func TestRequestsPerSecond(t *testing.T) {
	r := rig.New(t)
	// Each caller makes at most two requests a second, and all fit in one pod's concurrency.
	svc := r.Service("app").Set("metric", "rps", "target", "4", "max-scale", "3", "min-scale", "1").Create()
	load := svc.Loop(6, "sleep=500ms")
	svc.Revision.WaitReplicas(3)
	load.Set(0)
	svc.Revision.WaitReplicas(1)
}

func TestSteadyStateWritesNothing(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("app").Concurrency(2).Set("scale-buffer", "1", "scale-range", "30-75", "scale-down-delay", "1m").Create()
	v := svc.Revision
	svc.Hold(1).WaitServed(1)
	v.WaitPods(2)

	versions := func() string {
		return r.Run("kubectl", "get", "-n", r.Namespace, "podautoscalers,serverlessservices,deployments,pods",
			"-o", "jsonpath={.items[*].metadata.resourceVersion}")
	}
	// The record and the conditions settle first. Then any write would show as a new version.
	const quiet = 20 * time.Second
	last, since := versions(), time.Now()
	r.Eventually("a stretch with no write", func() error {
		if time.Since(since) < quiet {
			return fmt.Errorf("it has lasted %v", time.Since(since))
		}
		now := versions()
		defer func() { last, since = now, time.Now() }()
		return rig.Equal(now, last)
	})
}
