package services

import (
	"cmp"
	"context"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	deploymentinformer "knative.dev/pkg/client/injection/kube/informers/apps/v1/deployment/filtered"
	podinformer "knative.dev/pkg/client/injection/kube/informers/core/v1/pod/filtered"
	"knative.dev/pkg/kmeta"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/headroom-autoscaler/headroom/pkg/engine/record"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/watch"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe/starts"
	"github.com/headroom-autoscaler/headroom/pkg/source/podstate"
)

// plausibleStart is the longest start that is believed of a pod that was not
// watched: one that has been unready since looks as if it started slowly.
const plausibleStart = 10 * time.Minute

// startTimes measures how long each Revision's pods take from creation to
// readiness, the wait for a node and an image included.
type startTimes struct {
	mu    sync.RWMutex
	byUID map[string]starts.Estimate
}

func (s *startTimes) of(revisionUID string, forerunner time.Duration) time.Duration {
	s.mu.RLock()
	defer s.mu.RUnlock()
	estimate := s.byUID[revisionUID]
	return estimate.TimeAfter(forerunner)
}

// watch calls changed with the namespace of each measure that changes.
func (s *startTimes) watch(ctx context.Context, changed func(namespace string)) {
	watch.Add(ctx, podinformer.Get(ctx, serving.RevisionUID).Informer(), cache.ResourceEventHandlerFuncs{
		AddFunc: func(obj any) {
			if pod, _ := obj.(*corev1.Pod); podstate.Ready(pod) && took(pod) <= plausibleStart && s.learn(pod) {
				changed(pod.Namespace)
			}
		},
		UpdateFunc: func(oldObj, newObj any) {
			before, _ := oldObj.(*corev1.Pod)
			if pod, _ := newObj.(*corev1.Pod); podstate.Ready(pod) && neverReady(before) && s.learn(pod) {
				changed(pod.Namespace)
			}
		},
	})
	watch.Add(ctx, deploymentinformer.Get(ctx, serving.RevisionUID).Informer(), cache.ResourceEventHandlerFuncs{
		AddFunc: func(obj any) {
			if d, ok := obj.(*appsv1.Deployment); ok && s.recall(d) {
				changed(d.Namespace)
			}
		},
		UpdateFunc: func(_, obj any) {
			if d, ok := obj.(*appsv1.Deployment); ok && s.update(d, func(e *starts.Estimate) { e.Deadline = deadlineOf(d) }) {
				changed(d.Namespace)
			}
		},
		DeleteFunc: func(obj any) {
			if d, err := kmeta.DeletionHandlingAccessor(obj); err == nil {
				s.mu.Lock()
				defer s.mu.Unlock()
				delete(s.byUID, d.GetLabels()[serving.RevisionUID])
			}
		},
	})
}

// recall takes in the measure in a Deployment's record.
func (s *startTimes) recall(d *appsv1.Deployment) bool {
	stored, _ := record.Decode(d.Annotations[record.Key], record.Clock{}) // An unreadable record has no measure.
	return s.update(d, func(e *starts.Estimate) {
		e.Deadline = deadlineOf(d)
		e.Recall(stored.StartTime)
	})
}

// learn takes in the start of a ready pod.
func (s *startTimes) learn(pod *corev1.Pod) bool {
	created := pod.CreationTimestamp.Sub(time.Unix(0, 0))
	var pending time.Duration
	if c := podstate.Condition(pod, corev1.PodScheduled, corev1.ConditionTrue); c != nil {
		pending = min(max(c.LastTransitionTime.Sub(pod.CreationTimestamp.Time), 0), took(pod)-time.Second)
	}
	return s.update(pod, func(e *starts.Estimate) { e.Observe(created, created+pending, created+took(pod)) })
}

// update changes the Estimate of the Revision that an object belongs to.
func (s *startTimes) update(o metav1.Object, change func(*starts.Estimate)) (changed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	uid := o.GetLabels()[serving.RevisionUID]
	estimate := s.byUID[uid]
	before := estimate.Time()
	change(&estimate)
	s.byUID[uid] = estimate
	return estimate.Time() != before
}

// deadlineOf is the progress deadline, which Serving copies from the Revision.
func deadlineOf(d *appsv1.Deployment) time.Duration {
	return time.Duration(ptr.Deref(d.Spec.ProgressDeadlineSeconds, 0)) * time.Second
}

// took is the time from a ready pod's creation to its latest readiness.
func took(pod *corev1.Pod) time.Duration {
	// Both times are in whole seconds.
	return max(podstate.ReadySince(pod).Sub(pod.CreationTimestamp.Time), time.Second)
}

// neverReady tells a pod that is starting from one that has turned unready:
// its Ready condition still dates from when the kubelet took it on.
func neverReady(pod *corev1.Pod) bool {
	if podstate.Condition(pod, corev1.PodReady, corev1.ConditionTrue) != nil {
		return false
	}
	c := cmp.Or(podstate.Condition(pod, corev1.PodReady, corev1.ConditionFalse), podstate.Condition(pod, corev1.PodReady, corev1.ConditionUnknown))
	return c == nil || pod.Status.StartTime == nil || c.LastTransitionTime.Sub(pod.Status.StartTime.Time) <= 2*time.Second
}
