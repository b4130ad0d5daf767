package boost

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/fake"
	corelisters "k8s.io/client-go/listers/core/v1"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"knative.dev/pkg/controller"
	pkgreconciler "knative.dev/pkg/reconciler"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/headroom-autoscaler/headroom/pkg/admission/boost"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/workload"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// world has one running pod of 100m/200m, boosted 4x just now with a hold of
// 10s and a timeout of 60s. There is no Revision: the pod's record must do.
type world struct {
	*testing.T
	client *fake.Clientset
	others []runtime.Object
	events *record.FakeRecorder
}

func cpu(request, limit int64) corev1.ResourceRequirements {
	return corev1.ResourceRequirements{
		Requests: corev1.ResourceList{corev1.ResourceCPU: boost.Quantity(request)},
		Limits:   corev1.ResourceList{corev1.ResourceCPU: boost.Quantity(limit)},
	}
}

func scenario(t *testing.T, name string, run func(*world)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			pod := &corev1.Pod{Spec: corev1.PodSpec{NodeName: "node", Containers: []corev1.Container{{Name: "app", Resources: cpu(100, 200)}}}}
			grant := boost.Plan(boost.Input{Pod: pod, Apps: []string{"app"}, Want: annotation.Boost{Factor: 4, Hold: 10 * time.Second, Timeout: time.Minute}})
			pod = grant.Apply(pod)
			pod.ObjectMeta = metav1.ObjectMeta{
				Namespace: "ns", Name: "pod", ResourceVersion: "7", CreationTimestamp: metav1.Now(),
				Labels: map[string]string{boost.Label: "true", serving.RevisionUID: "uid"}, Annotations: map[string]string{boost.Annotation: grant.Encode()},
			}
			w := &world{T: t, client: fake.NewSimpleClientset(pod), events: record.NewFakeRecorder(10)}
			w.actuate()
			run(w)
		})
	})
}

var podsResource = corev1.SchemeGroupVersion.WithResource("pods")

func (w *world) pod() *corev1.Pod {
	object, err := w.client.Tracker().Get(podsResource, "ns", "pod")
	w.must(err)
	return object.(*corev1.Pod)
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) change(change func(*corev1.Pod)) {
	pod := w.pod()
	change(pod)
	w.must(w.client.Tracker().Update(podsResource, pod, "ns"))
}

// actuate is the kubelet carrying out the spec.
func (w *world) actuate() {
	w.change(func(p *corev1.Pod) {
		p.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "app", Resources: p.Spec.Containers[0].Resources.DeepCopy()}}
	})
}

func (w *world) set(kind corev1.PodConditionType, reason string) {
	w.change(func(p *corev1.Pod) {
		p.Status.Conditions = []corev1.PodCondition{{Type: kind, Status: corev1.ConditionTrue, Reason: reason, LastTransitionTime: metav1.Now()}}
	})
}

func makeUnschedulable(pod *corev1.Pod, message string) {
	pod.Spec.NodeName = ""
	pod.Status = corev1.PodStatus{Conditions: []corev1.PodCondition{{
		Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: message, LastTransitionTime: metav1.Now(),
	}}}
}

// newReconciler is a controller that has just started.
func (w *world) newReconciler() *reconciler {
	pods := cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
	deployments := cache.NewIndexer(cache.MetaNamespaceKeyFunc, quotaIndex)
	siblings, err := workload.NewPods(pods)
	w.must(errors.Join(err, pods.Add(w.pod())))
	for _, object := range w.others {
		if _, isPod := object.(*corev1.Pod); isPod {
			w.must(pods.Add(object))
		} else {
			w.must(deployments.Add(object))
		}
	}
	r := &reconciler{
		client: w.client.CoreV1(), pods: corelisters.NewPodLister(pods), siblings: siblings,
		deployments: deployments, recorder: w.events,
	}
	w.must(r.Promote(pkgreconciler.UniversalBucket(), nil))
	return r
}

// expect reconciles once, and compares the writes, the event, the result and the pod's CPU.
func (w *world) expect(want string) {
	w.Helper()
	w.client.ClearActions()
	err := w.newReconciler().Reconcile(w.Context(), "ns/pod")

	var got []string
	for _, action := range w.client.Actions() {
		got = append(got, strings.TrimSpace(action.GetVerb()+" "+action.GetSubresource()))
	}
	for len(w.events.Events) > 0 {
		got = append(got, strings.Fields(<-w.events.Events)[1])
	}
	if again, after := controller.IsRequeueKey(err); again {
		got = append(got, "wait "+after.String())
	} else if err != nil && !controller.IsPermanentError(err) {
		got = append(got, "retry")
	}
	pod := w.pod()
	resources := &pod.Spec.Containers[0].Resources
	got = append(got, fmt.Sprintf("%d/%d", boost.Requests.CPU(resources), boost.Limits.CPU(resources)))
	if !boost.Marked(pod) && len(pod.Annotations) == 0 {
		got = append(got, "clear")
	}
	if diff := cmp.Diff(want, strings.Join(got, ", ")); diff != "" {
		w.Fatal(diff)
	}
}

func TestWhenABoostEnds(t *testing.T) {
	scenario(t, "after the hold, across restarts, in two writes", func(w *world) {
		time.Sleep(5 * time.Second)
		w.set(corev1.PodReady, "")
		w.expect("wait 10s, 400/800")
		time.Sleep(3 * time.Second)
		w.expect("wait 7s, 400/800")
		time.Sleep(7 * time.Second)
		w.expect("patch resize, 100/200")
		w.expect("100/200")
		w.set(corev1.PodInitialized, "") // No longer Ready, which changes nothing now.
		w.actuate()
		w.expect("patch, 100/200, clear")
		w.expect("100/200, clear")
	})
	scenario(t, "at the timeout", func(w *world) {
		w.expect("wait 1m0s, 400/800")
		time.Sleep(time.Minute)
		w.expect("patch resize, BoostEndedEarly, 100/200")
	})
	scenario(t, "at once if it fits no node", func(w *world) {
		w.change(func(p *corev1.Pod) { makeUnschedulable(p, "") })
		w.expect("patch resize, BoostEndedEarly, 100/200")
		w.expect("patch, 100/200, clear")
	})
	scenario(t, "when a sibling stays short of CPU", func(w *world) {
		sibling := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "sibling", Labels: map[string]string{serving.RevisionUID: "uid"}}}
		w.others = append(w.others, sibling)
		makeUnschedulable(sibling, "1 Insufficient nvidia.com/gpu")
		w.expect("wait 1m0s, 400/800")
		makeUnschedulable(sibling, "1 Insufficient cpu")
		if got := w.newReconciler().affectedBy(sibling); len(got) != 2 {
			w.Errorf("the sibling wakes %d pods, want both", len(got))
		}
		w.expect("wait 5s, 400/800")
		time.Sleep(5 * time.Second)
		w.expect("patch resize, BoostEndedEarly, 100/200")
	})
	scenario(t, "at once if a pod is short of CPU quota", func(w *world) {
		d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "other"}}
		w.others = append(w.others, d)
		refuse := func(what string) {
			d.Status.Conditions = []appsv1.DeploymentCondition{{
				Type: appsv1.DeploymentReplicaFailure, Status: corev1.ConditionTrue, Reason: "FailedCreate",
				Message: `pods "p" is forbidden: exceeded quota: cpu-and-more, requested: ` + what,
			}}
		}
		refuse("pods=1")
		w.expect("wait 1m0s, 400/800")
		refuse("limits.cpu=200m")
		d.Namespace = "another"
		w.expect("wait 1m0s, 400/800")
		d.Namespace = "ns"
		if got := w.newReconciler().affectedBy(d); len(got) != 1 {
			w.Errorf("the Deployment wakes %d pods, want 1", len(got))
		}
		w.expect("patch resize, BoostEndedEarly, 100/200")
	})
	scenario(t, "on demand", func(w *world) {
		for _, want := range []bool{false, true, true} {
			if done, err := End(w.Context(), w.client.CoreV1(), w.pod()); done != want || err != nil {
				w.Fatalf("got %t, %v, want %t", done, err, want)
			}
			w.actuate()
		}
		w.expect("100/200, clear")
	})
}

func TestWhatOthersChangedIsLeft(t *testing.T) {
	for name, tc := range map[string]struct {
		request, limit int64
		want           []string
	}{
		"both values":                   {300, 900, []string{"patch, BoostLeft, BoostLeft, 300/900, clear"}},
		"the limit":                     {400, 900, []string{"patch resize, BoostEndedEarly, 100/900", "patch, BoostLeft, 100/900, clear"}},
		"a request above the old limit": {700, 800, []string{"patch, BoostLeft, BoostLeft, 700/800, clear"}},
	} {
		scenario(t, name, func(w *world) {
			w.change(func(p *corev1.Pod) { p.Spec.Containers[0].Resources = cpu(tc.request, tc.limit) })
			time.Sleep(time.Minute)
			for _, want := range tc.want {
				w.expect(want)
				w.actuate()
			}
		})
	}
}

func TestFailuresAreRetriedAndReported(t *testing.T) {
	for name, tc := range map[string]struct {
		err  error
		want string
	}{
		"refused":         {apierrors.NewForbidden(podsResource.GroupResource(), "pod", errors.New("no")), "patch resize, UnboostFailed, retry, 400/800"},
		"no subresource":  {apierrors.NewNotFound(schema.GroupResource{}, ""), "patch resize, UnboostFailed, retry, 400/800"},
		"the pod changed": {apierrors.NewConflict(podsResource.GroupResource(), "pod", errors.New("stale")), "patch resize, 400/800"},
	} {
		scenario(t, name, func(w *world) {
			failing := true
			w.client.PrependReactor("patch", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
				if patch := string(action.(clienttesting.PatchAction).GetPatch()); !strings.Contains(patch, `"resourceVersion":"7"`) {
					w.Errorf("the resize has no precondition: %s", patch)
				}
				return failing, nil, tc.err
			})
			time.Sleep(time.Minute)
			w.expect(tc.want)
			failing = false
			w.expect("patch resize, BoostEndedEarly, 100/200")
		})
	}
	for _, reason := range []string{corev1.PodReasonDeferred, corev1.PodReasonInfeasible} {
		scenario(t, reason, func(w *world) {
			time.Sleep(time.Minute)
			w.expect("patch resize, BoostEndedEarly, 100/200")
			w.set(corev1.PodResizePending, reason)
			w.expect("UnboostFailed, retry, 100/200")
			w.actuate()
			w.expect("patch, 100/200, clear")
		})
	}
	scenario(t, "a record from a later release", func(w *world) {
		w.change(func(p *corev1.Pod) { p.Annotations[boost.Annotation] = `{"version": 2}` })
		w.expect("UnboostFailed, 400/800")
	})
}

func TestAStandbyWritesNothing(t *testing.T) {
	scenario(t, "demoted", func(w *world) {
		time.Sleep(time.Minute)
		r := w.newReconciler()
		r.Demote(pkgreconciler.UniversalBucket())
		if err := r.Reconcile(w.Context(), "ns/pod"); !controller.IsSkipKey(err) || len(w.client.Actions()) > 0 {
			w.Errorf("got %v and %v", err, w.client.Actions())
		}
	})
}
