//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

type usageSplit struct{ Total, Busy, Spare float64 }

// usageRow is a line of `kn-headroom usage -o json`.
type usageRow struct {
	Modelled                                  bool
	Requests, MeanWaitSeconds, P95WaitSeconds float64
	MeanResponseSeconds                       float64
	PodHours, GPUHours, Cost                  usageSplit
}

// waitUsage waits until a Service's first row has about so many requests, and returns all its rows.
func waitUsage(r *rig.Rig, service string, requests int) []usageRow {
	var report struct{ Services []usageRow }
	r.Eventually(fmt.Sprint(requests, " requests to ", service), func() error {
		out, err := r.CLI("usage", service, "-n", r.Namespace, "-o", "json", "--price", "gpu=2.50").Output()
		if err != nil {
			return err
		}
		r.Must(json.Unmarshal(out, &report))
		if got := report.Services[0].Requests; math.Abs(got-float64(requests)) > float64(requests)/10 {
			return fmt.Errorf("it counts %v", got)
		}
		return nil
	})
	return report.Services
}

// timeWaits sends a request at each offset, and returns by how much each took longer than it slept, in seconds and in order.
func timeWaits(r *rig.Rig, svc *rig.Service, offsets []time.Duration, sleep func(i int) time.Duration) []float64 {
	svc.Host() // Open does not look it up.
	waits, start := make([]float64, len(offsets)), time.Now()
	var callers sync.WaitGroup
	for i, offset := range offsets {
		takes := sleep(i)
		callers.Go(func() {
			time.Sleep(time.Until(start.Add(offset)))
			sent := time.Now()
			if err := svc.Open(r.Ctx, "sleep="+takes.String(), func(rig.Reply) {}); err != nil {
				r.T.Errorf("a request failed: %v", err)
			}
			waits[i] = (time.Since(sent) - takes).Seconds()
		})
	}
	callers.Wait()
	slices.Sort(waits)
	return waits
}

func meanAndP95(sorted []float64) (mean, p95 float64) {
	for _, wait := range sorted {
		mean += wait / float64(len(sorted))
	}
	return mean, sorted[len(sorted)*95/100]
}

// holding gives each pod two of a resource. Tests that run at once must not share one.
func holding(r *rig.Rig, name corev1.ResourceName) func(*servingv1.Service) {
	r.Advertise(name, 100)
	return func(s *servingv1.Service) {
		resources := &s.Spec.Template.Spec.Containers[0].Resources
		if resources.Limits == nil {
			resources.Limits = corev1.ResourceList{}
		}
		resources.Limits[name] = resource.MustParse("2")
	}
}

func TestUsageAgreesWithTheCallers(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("model").Concurrency(1).Set("min-scale", "1", "max-scale", "1").With(holding(r, "usage.example.com/gpu")).Create()
	within := func(what string, got, want, margin float64) {
		if r.Logf("%s: %.3g, against %.3g", what, got, want); math.Abs(got-want) > margin {
			t.Errorf("%s is off by more than %.3g", what, margin)
		}
	}

	// Two requests a second, of a second each, queue for the one slot.
	offsets := make([]time.Duration, 20)
	for i := range offsets {
		offsets[i] = time.Duration(i) * 500 * time.Millisecond
	}
	mean, p95 := meanAndP95(timeWaits(r, svc, offsets, func(int) time.Duration { return time.Second }))
	waitUsage(r, "model", len(offsets))

	// The totals go on over a deploy, and outlive the Revision.
	old := svc.Revision
	svc.Edit("scale-buffer", "0")
	svc.WaitReady()
	r.Must(r.Serving.ServingV1().Revisions(r.Namespace).Delete(r.Ctx, old.Name, metav1.DeleteOptions{}))
	waitSays(r, "usage --since 1h --price gpu=$2.50", `^model +headroom .* \$0\.\d+`)
	got := waitUsage(r, "model", len(offsets))[0]
	within("the mean wait", got.MeanWaitSeconds, mean, 2+mean/3)
	within("the mean response time", got.MeanResponseSeconds, mean+1, 1+mean/5)
	within("the p95 wait", got.P95WaitSeconds, p95, 3+p95) // A bucket's upper bound is about twice its lower.
	within("busy seconds", got.PodHours.Busy*3600, float64(len(offsets)), 8+p95)
	within("GPU-hours", got.GPUHours.Total, 2*got.PodHours.Total, 1e-5)
	within("the cost of spare pods", got.Cost.Spare, 5*got.PodHours.Spare, 1e-4)
}

func TestUsageOfAShadowedServiceHasBothAutoscalers(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("shop").KPA().Concurrency(1).Set("min-scale", "1", "max-scale", "1", "headroom-shadow", "true").Create()
	waitSays(r, "usage shop", `^shop +kpa `, `^shop +headroom \(modelled\) `)
	timeWaits(r, svc, make([]time.Duration, 10), func(int) time.Duration { return time.Second })
	waitUsage(r, "shop", 10)

	// With the same one pod, the model says what was measured.
	r.Eventually("the same totals", func() error {
		rows := waitUsage(r, "shop", 10)
		if len(rows) != 2 || !rows[1].Modelled || rows[0].MeanWaitSeconds < 2 || math.Abs(rows[0].MeanWaitSeconds-rows[1].MeanWaitSeconds) > 2.5 {
			return fmt.Errorf("they are %+v", rows)
		}
		return nil
	})

	// Only Headroom reads a buffer.
	r.Service("idle").KPA().Set("initial-scale", "0", "headroom-shadow", "true", "scale-buffer", "2").Submit()
	waitSays(r, "usage", `^idle +kpa +- +0 +- +- +- +0 +0 +0$`, `^idle +headroom \(modelled\) .* 0\.\d*[1-9]\d*$`)
}

func TestUsageOutlastsATakeover(t *testing.T) {
	r := rig.NewSerial(t)
	leader, standby := r.WaitLeader()
	svc := r.Service("model").Concurrency(1).Set("min-scale", "1", "max-scale", "1").Create()
	timeWaits(r, svc, make([]time.Duration, 10), func(int) time.Duration { return 300 * time.Millisecond })
	before := waitUsage(r, "model", 10)[0]

	r.Must(r.Kube.CoreV1().Pods(rig.SystemNamespace).Delete(r.Ctx, leader, metav1.DeleteOptions{}))
	r.Eventually("the standby with the lease", func() error { return rig.Equal(rig.Holder(r.Lease()), standby) })
	after := waitUsage(r, "model", 10)[0]
	// Each process samples at times of its own.
	if r.Logf("before %+v, after %+v", before, after); after.PodHours.Total < before.PodHours.Total-3.0/3600 {
		t.Error("pod-hours were lost")
	}
	r.WaitLeader()
}
