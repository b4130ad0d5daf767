//go:build e2e

package replay

import (
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/headroom-autoscaler/headroom/test/internal/rig"
)

// podLog records when a Revision's pods came, turned ready and went. The API's
// own timestamps are whole seconds, so it goes by when it heard.
type podLog struct {
	mu   sync.Mutex
	pods map[string]*podTimes
}

type podTimes struct{ created, ready, gone time.Time }

func watchPods(r *rig.Rig, revision string) *podLog {
	watcher, err := r.Kube.CoreV1().Pods(r.Namespace).Watch(r.Ctx, metav1.ListOptions{LabelSelector: serving.RevisionLabelKey + "=" + revision})
	r.Must(err)
	r.T.Cleanup(watcher.Stop)
	log := &podLog{pods: map[string]*podTimes{}}
	go func() {
		for event := range watcher.ResultChan() {
			if pod, ok := event.Object.(*corev1.Pod); ok {
				log.record(pod, event.Type == watch.Deleted)
			}
		}
	}()
	return log
}

func (l *podLog) record(pod *corev1.Pod, gone bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	times := l.pods[pod.Name]
	if times == nil {
		times = &podTimes{created: time.Now()}
		l.pods[pod.Name] = times
	}
	isReady := func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue }
	if times.ready.IsZero() && slices.ContainsFunc(pod.Status.Conditions, isReady) {
		times.ready = time.Now()
	}
	if gone {
		times.gone = time.Now()
	}
}

// cost counts each pod from its creation until it was gone, or until end.
func (l *podLog) cost(end time.Time) (podSeconds float64, starts int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range l.pods {
		until := end
		if !p.gone.IsZero() && p.gone.Before(end) {
			until = p.gone
		}
		if p.created.Before(end) {
			podSeconds += until.Sub(p.created).Seconds()
			starts++
		}
	}
	return podSeconds, starts
}

// meanStartTime is the one figure that the simulation takes from the measurement.
func (l *podLog) meanStartTime() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	var sum, count time.Duration
	for _, p := range l.pods {
		if !p.ready.IsZero() {
			sum += p.ready.Sub(p.created)
			count++
		}
	}
	return (sum / max(count, 1)).Round(100 * time.Millisecond)
}
