//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// podLife is when the test heard of each step in a pod's life. A zero time is a step not taken.
type podLife struct {
	revision               string
	ready, marked, deleted time.Time
}

// watchPodLives follows the pods of the test's namespace, and returns a function that gives their lives by name.
func watchPodLives(r *rig.Rig) func() map[string]podLife {
	var mu sync.Mutex
	lives := map[string]podLife{}
	observe := func(object any) {
		pod := object.(*corev1.Pod)
		mu.Lock()
		defer mu.Unlock()
		life := lives[pod.Name]
		life.revision = pod.Labels[serving.RevisionLabelKey]
		first := func(at *time.Time, happened bool) {
			if happened && at.IsZero() {
				*at = time.Now()
			}
		}
		first(&life.ready, !rig.ReadySince(pod).IsZero())
		first(&life.marked, pod.Annotations[corev1.PodDeletionCost] != "")
		first(&life.deleted, pod.DeletionTimestamp != nil)
		lives[pod.Name] = life
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(r.Kube.CoreV1().RESTClient(), "pods", r.Namespace, fields.Everything()),
		ObjectType:    &corev1.Pod{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: observe, UpdateFunc: func(_, object any) { observe(object) }},
	})
	go informer.RunWithContext(r.Ctx)
	return func() map[string]podLife {
		mu.Lock()
		defer mu.Unlock()
		return maps.Clone(lives)
	}
}

// holdOnAReadyPod opens one more request, and names its pod once all the pods are ready. The activator
// can use a pod seconds before the kubelet calls it ready, and until then it goes first whatever its cost.
func holdOnAReadyPod(svc *rig.Service, pods int) string {
	pod := svc.Hold(1).WaitServed(1)[0].Pod
	svc.Revision.WaitPods(pods)
	return pod
}

// The long request is on the newest pod, which is the one that a ReplicaSet would remove first.
func TestScaleInSparesTheLongRequest(t *testing.T) {
	r := rig.New(t)
	lives := watchPodLives(r)
	svc := r.Service("mixed").Concurrency(1).Set("target-utilization-percentage", "100", "max-scale", "4").CreateAwake()
	short := svc.Hold(3)
	short.WaitServed(3)
	long := holdOnAReadyPod(svc, 4)

	// A limit that is edited away makes the moment of the scale-in the test's to choose.
	svc.Revision.Annotate("scale-down-velocity", "disabled")
	r.Eventually("the edit on the PodAutoscaler", func() error {
		return rig.Equal(svc.Revision.PodAutoscaler().Annotations["autoscaling.knative.dev/scale-down-velocity"], "disabled")
	})
	short.Set(0)
	r.Eventually("idle pods that are kept", func() error {
		return rig.Equal(svc.Revision.PodAutoscaler().Status.GetCondition("Decided").GetReason(), "ScaleDownVelocity")
	})
	for name, life := range lives() {
		if !life.marked.IsZero() {
			t.Errorf("%s was marked with no scale-in to come", name)
		}
	}

	svc.Revision.Annotate("scale-down-velocity", "100%/1s")
	svc.Revision.WaitPods(1)
	if diff := cmp.Diff([]string{long}, svc.Revision.PodNames()); diff != "" {
		t.Errorf("the pods that stay (-want +got):\n%s", diff)
	}
	r.Eventually("a mark on each pod that left, and on no other", func() error {
		for name, life := range lives() {
			if life.marked.IsZero() != (name == long) || life.deleted.Before(life.marked) {
				return fmt.Errorf("%s was marked at %s and deleted at %s", name, life.marked, life.deleted)
			}
		}
		return nil
	})
}

// Requests share pods here, so the long one's pod is not the busiest until the others end.
func TestScaleInLeavesNoPodDraining(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("shared").Concurrency(5).Set("target-utilization-percentage", "100", "max-scale", "3").CreateAwake()
	short := svc.Hold(14)
	short.WaitServed(14)
	long := holdOnAReadyPod(svc, 3)
	short.Set(0)
	r.Eventually("one pod, terminating ones included", func() error {
		if pods := svc.Revision.Pods(); len(pods) != 1 || pods[0].Name != long {
			return fmt.Errorf("there are %d, and %v are not terminating; the request is on %s", len(pods), svc.Revision.PodNames(), long)
		}
		return nil
	})
}
