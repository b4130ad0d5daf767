package rig

import (
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	informers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/tools/cache"
	"knative.dev/serving/pkg/apis/serving"
)

// podLog records when a Revision's pods came, began to listen and went. The API's
// own timestamps are whole seconds, so it goes by when it heard.
type podLog struct {
	mu   sync.Mutex
	pods map[string]*podTimes
}

type podTimes struct{ created, listening, gone time.Time }

func watchPods(r *Rig, revision string) *podLog {
	informer := informers.NewFilteredPodInformer(r.Kube, r.Namespace, 0, nil, func(o *metav1.ListOptions) {
		o.LabelSelector = serving.RevisionLabelKey + "=" + revision
	})
	log := &podLog{pods: map[string]*podTimes{}}
	saw := func(object any, gone bool) {
		if missed, ok := object.(cache.DeletedFinalStateUnknown); ok {
			object = missed.Obj
		}
		if pod, ok := object.(*corev1.Pod); ok {
			log.record(pod, gone)
		}
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { saw(object, false) },
		UpdateFunc: func(_, object any) { saw(object, false) },
		DeleteFunc: func(object any) { saw(object, true) },
	})
	r.Must(err)
	go informer.RunWithContext(r.T.Context())
	r.Eventually("the watch on pods", func() error { return Equal(informer.HasSynced(), true) })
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
	if gone {
		times.gone = time.Now()
	}
}

// answered takes in a reply. The activator uses a pod once it listens, which
// can be a whole probe period before the kubelet calls it ready.
func (l *podLog) answered(reply Reply) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if times := l.pods[reply.Pod]; times != nil {
		times.listening = reply.Listening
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

func (l *podLog) meanStartTime() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	var sum, count time.Duration
	for _, p := range l.pods {
		if !p.listening.IsZero() {
			sum += p.listening.Sub(p.created)
			count++
		}
	}
	return (sum / max(count, 1)).Round(100 * time.Millisecond)
}
