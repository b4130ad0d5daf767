//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
	"github.com/headroom-autoscaler/headroom/test/helpers/traffic"
)

func TestAWaitGoalHoldsThroughADoublingOnFewerPods(t *testing.T) {
	const (
		// The goal leaves room for the slow pod starts of a busy machine.
		goal, serviceTime = 20 * time.Second, 5 * time.Second
		doubleAt, length  = 70.0, 210 * time.Second
	)
	r := rig.New(t)
	service := func(name string) *rig.Builder {
		return r.Service(name).Concurrency(8).Set("window-", "", "initial-scale", "2")
	}
	tuned, plain := service("tuned").Set("target-wait", "p95="+goal.String()).Submit(), service("plain").Submit()
	tuned.WaitReady()
	plain.WaitReady()

	// 11.5 requests are in flight, and then 23.
	var offsets []time.Duration
	for _, request := range traffic.Paced(length, traffic.During(0, doubleAt, 2.3, 4.6), traffic.Constant(serviceTime.Seconds())) {
		offsets = append(offsets, request.Arrival)
	}
	var p95, byDefault float64
	var callers sync.WaitGroup
	began, sleep := time.Now(), func(int) time.Duration { return serviceTime }
	callers.Go(func() { _, p95 = meanAndP95(timeWaits(r, tuned, offsets, sleep)) })
	callers.Go(func() { _, byDefault = meanAndP95(timeWaits(r, plain, offsets, sleep)) })
	callers.Wait()
	ours, theirs := requestedPodSeconds(tuned.Revision.History(), began, length), requestedPodSeconds(plain.Revision.History(), began, length)
	r.Logf("with the goal: p95 %.1f s, %.0f pod-seconds, %v", p95, ours, tuned.Revision.History())
	r.Logf("by default: p95 %.1f s, %.0f pod-seconds, %v", byDefault, theirs, plain.Revision.History())
	if p95 > goal.Seconds() {
		t.Errorf("the callers' p95 wait is %.1f s, and the goal is %v", p95, goal)
	}
	if ours >= theirs {
		t.Errorf("the goal took %.0f pod-seconds, and the default %.0f", ours, theirs)
	}

	waitSays(r, "explain tuned", `p95 wait .* over the last .*, goal 20s: keeping `)
	tuned.Revision.WaitCondition("WaitGoalAttainable", corev1.ConditionTrue)
	tuned.Revision.WaitProxy()
}

func TestAWaitGoalSaysThatMaxScaleMakesItImpossible(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("capped").Concurrency(1).Set("target-wait", "p95=1s", "max-scale", "1").Create()
	svc.Loop(4, "sleep=1s")

	c := svc.Revision.WaitCondition("WaitGoalAttainable", corev1.ConditionFalse)
	if c.Reason != "MaxScale" || !strings.Contains(c.Message, "p95=1s") {
		t.Errorf("the condition is %+v", c)
	}
	waitSays(r, "explain capped", `goal 1s: .*cannot be met with the pods that max-scale allows`)

	svc.Revision.Annotate("target-wait-", "")
	r.Eventually("the condition goes with the goal", func() error {
		return rig.Equal(svc.Revision.PodAutoscaler().Status.GetCondition("WaitGoalAttainable"), nil)
	})
}

// requestedPodSeconds adds up the count that a Deployment asked for, over a length of time.
func requestedPodSeconds(h rig.History, from time.Time, length time.Duration) (sum float64) {
	until := length
	for _, change := range slices.Backward(h.Since(from)) {
		at := min(max(change.At.Sub(from), 0), until)
		sum, until = sum+float64(change.Replicas)*(until-at).Seconds(), at
	}
	return sum
}
