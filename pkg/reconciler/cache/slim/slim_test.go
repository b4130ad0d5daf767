package slim

import (
	"fmt"
	"maps"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	netv1alpha1 "knative.dev/networking/pkg/apis/networking/v1alpha1"
	autoscalingv1alpha1 "knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"pgregory.net/rapid"

	"github.com/headroom-autoscaler/headroom/pkg/engine/record"
	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

func slimmed[T runtime.Object](p *pool, object T) T {
	out, _ := p.transform(object.DeepCopyObject())
	return out.(T)
}

func testMeta() metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: "team", Name: "shop", Labels: map[string]string{"app": "shop"}, Annotations: map[string]string{"note": "a", record.Key: "{}"},
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Revision", Name: "shop"}},
	}
}

func testPod(cpu string) *corev1.Pod {
	resources := corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}}
	return &corev1.Pod{
		ObjectMeta: testMeta(),
		Spec:       corev1.PodSpec{NodeName: "node", Containers: []corev1.Container{{Name: "app", Resources: resources}}},
		Status: corev1.PodStatus{
			Phase: corev1.PodPending, PodIP: "10.0.0.1", StartTime: ptr.To(metav1.Unix(1, 0)), Conditions: []corev1.PodCondition{{Type: corev1.PodReady}},
			ContainerStatuses: []corev1.ContainerStatus{{
				Name: "app", Image: "shop", Resources: &resources, State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull"}},
			}},
		},
	}
}

func TestWhatIsUpdatedStaysWhole(t *testing.T) {
	pa, sks := &autoscalingv1alpha1.PodAutoscaler{ObjectMeta: testMeta()}, &netv1alpha1.ServerlessService{ObjectMeta: testMeta()}
	pa.Status.MarkInactive("NoTraffic", "No request is coming in.")
	sks.Status.MarkActivatorEndpointsPopulated()
	for _, want := range []runtime.Object{pa, sks} {
		object := want.DeepCopyObject()
		object.(metav1.Object).SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: "serving"}})
		if diff := cmp.Diff(want, slimmed(&pool{}, object)); diff != "" {
			t.Errorf("%T (-want +got):\n%s", want, diff)
		}
	}
}

func TestAPodKeepsWhatScalingReads(t *testing.T) {
	whole, want := testPod("1"), testPod("1")
	whole.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "SECRET"}}
	whole.Status.ContainerStatuses[0].ContainerID = "containerd://1"
	want.OwnerReferences = nil
	if diff := cmp.Diff(want, slimmed(&pool{}, whole)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestADeploymentKeepsWhatScalingReads(t *testing.T) {
	want := &appsv1.Deployment{ObjectMeta: testMeta()}
	want.Spec.Replicas, want.Spec.Template.Spec = ptr.To[int32](3), testPod("1").Spec
	want.Status.Conditions = []appsv1.DeploymentCondition{{Type: appsv1.DeploymentReplicaFailure, Message: "exceeded quota"}}
	whole := want.DeepCopy()
	whole.Spec.Template.ObjectMeta, whole.Spec.Selector = testMeta(), &metav1.LabelSelector{}
	whole.Status.Conditions = append(whole.Status.Conditions, appsv1.DeploymentCondition{Type: appsv1.DeploymentAvailable})
	want.OwnerReferences, want.Annotations = nil, map[string]string{record.Key: "{}"}
	if diff := cmp.Diff(want, slimmed(&pool{}, whole)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestOnlyEqualPartsAreShared(t *testing.T) {
	p := &pool{}
	first, twin, boosted := slimmed(p, testPod("1")), slimmed(p, testPod("1")), slimmed(p, testPod("3"))
	same := func(a, b *corev1.Pod) [3]bool {
		return [3]bool{
			reflect.ValueOf(a.Labels).Pointer() == reflect.ValueOf(b.Labels).Pointer(),
			&a.Spec.Containers[0] == &b.Spec.Containers[0], &a.Status.ContainerStatuses[0] == &b.Status.ContainerStatuses[0],
		}
	}
	if got := same(first, twin); got != [3]bool{true, true, true} {
		t.Errorf("twins share labels, containers and statuses: %v", got)
	}
	if got := same(first, boosted); got != [3]bool{true, false, false} {
		t.Errorf("with another request, they share: %v", got)
	}
}

func TestSharingChangesNoPairs(t *testing.T) {
	p, text := &pool{}, rapid.StringOfN(rapid.RuneFrom([]rune{'a', 0, 1}), 0, 2, -1)
	rapid.Check(t, func(t *rapid.T) {
		for _, want := range rapid.SliceOf(rapid.MapOfN(text, text, 0, 3)).Draw(t, "maps") {
			if got := p.pairs(want); !maps.Equal(got, want) {
				t.Fatalf("%q became %q", want, got)
			}
		}
	})
}

func TestChurnDoesNotGrowThePool(t *testing.T) {
	p := &pool{}
	for i := range 10000 {
		pod := testPod(fmt.Sprint(i, "m"))
		pod.Namespace, pod.Labels["app"] = fmt.Sprint(i), fmt.Sprint(i)
		slimmed(p, pod)
		if n := max(len(p.strings), len(p.maps), len(p.containerLists), len(p.statusLists)); n > tableSize {
			t.Fatalf("a table holds %d", n)
		}
	}
}
