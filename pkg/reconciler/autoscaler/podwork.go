package autoscaler

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// measureWorkTimeout leaves time to mark the pods, however slow their measures are.
const measureWorkTimeout = 1500 * time.Millisecond

// activity is whether a pod has work that removing it would cut into.
type activity uint8

const (
	idle activity = iota
	// active is a request in flight, or a gauge that shows work. CPU and memory do not show that: an idle pod uses both.
	active
	unknown
)

// podWork is how busy one pod is.
type podWork struct {
	activity activity
	// share is the highest of its measures, each as a part of its target.
	share float64
}

// readWork reads the requests and every polled measure of the ready pods, all at once.
func (c *cluster) readWork(ctx context.Context, pa *v1alpha1.PodAutoscaler, ready []*corev1.Pod, settings *scaler.Settings) map[string]podWork {
	var (
		polls  [observe.Sources]observe.Poll
		usages [observe.Sources][]observe.Usage
		group  sync.WaitGroup
	)
	measuring, cancel := context.WithTimeout(ctx, measureWorkTimeout)
	defer cancel()
	for source := range observe.Sources {
		if polls[source] = settings.Poll(source); len(polls[source].Measures) > 0 && source != observe.Timings {
			group.Go(func() {
				usages[source] = c.Measure(measuring, engine.Key{Namespace: pa.Namespace, Name: pa.Name}, polls[source])
			})
		}
	}
	readings := c.readPods(ctx, pa, ready).Readings
	group.Wait()

	work := make(map[string]podWork, len(ready))
	for _, pod := range ready {
		w := podWork{activity: idle}
		reading, answered := readings[pod.Name]
		w.add(reading.Concurrency/settings.Sizing.Requests().Target, answered)
		for source := range observe.Sources {
			for i, usage := range usages[source] {
				w.addMeasure(polls[source].Measures[i], &usage, pod.Name)
			}
		}
		work[pod.Name] = w
	}
	return work
}

// add takes in a figure that shows work in progress.
func (w *podWork) add(share float64, known bool) {
	switch w.share = max(w.share, share); {
	case !known:
		w.activity = unknown
	case share > 0:
		w.activity = max(w.activity, active)
	}
}

// addMeasure ignores a gauge that no pod gives: it tells none from another.
func (w *podWork) addMeasure(m observe.Measure, u *observe.Usage, pod string) {
	value, known := u.ByPod[pod]
	if m.ShowsWork(value) || m.IsGauge() && u.Measured > 0 && !known {
		w.add(value/m.Target, known)
	} else {
		w.share = max(w.share, value/m.Target)
	}
}

// sortByWork puts the least busy pod first, and those that were not read last.
// Of equals, the highest address comes first: at low concurrency the activator
// fills pods in order of address, so that one is least likely to be busy soon.
func sortByWork(pods []*corev1.Pod, work map[string]podWork) {
	slices.SortFunc(pods, func(a, b *corev1.Pod) int {
		x, y := work[a.Name], work[b.Name]
		return cmp.Or(cmp.Compare(x.activity, y.activity), cmp.Compare(x.share, y.share), cmp.Compare(b.Status.PodIP+":", a.Status.PodIP+":"))
	})
}
