package workload

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestCount(t *testing.T) {
	pod := func(phase corev1.PodPhase, conditions ...corev1.PodCondition) *corev1.Pod {
		return &corev1.Pod{Spec: corev1.PodSpec{NodeName: "node"}, Status: corev1.PodStatus{Phase: phase, Conditions: conditions}}
	}
	pulling := func(reason string) *corev1.Pod {
		p := pod(corev1.PodPending)
		p.Status.ContainerStatuses = []corev1.ContainerStatus{{Image: "shop:2", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}}}
		return p
	}
	crashed := func(restarts int32, waiting, why string) *corev1.Pod {
		p := pulling(waiting)
		s := &p.Status.ContainerStatuses[0]
		p.Status.Phase, s.Name, s.RestartCount = corev1.PodRunning, "app", restarts
		s.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 3, Reason: why}
		return p
	}
	ready := pod(corev1.PodRunning, corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue})
	draining := ready.DeepCopy()
	draining.DeletionTimestamp = &metav1.Time{}
	leaving := crashed(3, "CrashLoopBackOff", "Error")
	leaving.DeletionTimestamp = &metav1.Time{}
	homeless := pod(corev1.PodPending, corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: "Unschedulable", Message: "no GPU"})
	fresh := pod(corev1.PodPending)
	homeless.Spec.NodeName, fresh.Spec.NodeName = "", ""

	for name, c := range map[string]struct {
		refusal string
		pods    []*corev1.Pod
		want    Census
	}{
		"each state": {
			pods: []*corev1.Pod{ready, ready, draining, pod(corev1.PodRunning), pod(corev1.PodFailed), pulling("ContainerCreating")},
			want: Census{Ready: 2, Unready: 1, Pending: 1, Terminating: 1},
		},
		"not yet judged":      {pods: []*corev1.Pod{fresh}, want: Census{Pending: 1, Unbound: 1}},
		"no node":             {pods: []*corev1.Pod{homeless}, want: Census{Pending: 1, Unschedulable: 1, Block: Block{Unschedulable, "no GPU"}}},
		"a pull fails":        {pods: []*corev1.Pod{pulling("ErrImagePull")}, want: Census{Pending: 1, Broken: 1, Block: Block{ImagePullFailed, "cannot pull image shop:2"}}},
		"a pull backs off":    {pods: []*corev1.Pod{pulling("ImagePullBackOff"), homeless}, want: Census{Pending: 2, Unschedulable: 1, Broken: 1, Block: Block{ImagePullFailed, "cannot pull image shop:2"}}},
		"one crash":           {pods: []*corev1.Pod{crashed(1, "", "Error")}, want: Census{Unready: 1}},
		"a crash loop":        {pods: []*corev1.Pod{crashed(1, "CrashLoopBackOff", "Error")}, want: Census{Unready: 1, Broken: 1, Block: Block{CrashLooping, "container app exits with code 3"}}},
		"between two crashes": {pods: []*corev1.Pod{crashed(2, "", "OOMKilled")}, want: Census{Unready: 1, Broken: 1, Block: Block{CrashLooping, "container app runs out of memory"}}},
		"one of three cannot pull": {
			pods: []*corev1.Pod{pod(corev1.PodRunning), pod(corev1.PodRunning), pulling("ErrImagePull"), leaving},
			want: Census{Unready: 2, Pending: 1, Terminating: 1, Broken: 1, Block: Block{ImagePullFailed, "cannot pull image shop:2"}},
		},
		"a quota": {
			refusal: `pods "shop-x7k2p" is forbidden: exceeded quota: team, requested: pods=1`, pods: []*corev1.Pod{ready},
			want: Census{Ready: 1, Block: Block{QuotaExceeded, "exceeded quota: team, requested: pods=1"}},
		},
		"a policy": {refusal: `pods "shop-x7k2p" is forbidden: violates PodSecurity`, want: Census{Block: Block{CreationRefused, "violates PodSecurity"}}},
	} {
		var d appsv1.Deployment
		if c.refusal != "" {
			d.Status.Conditions = []appsv1.DeploymentCondition{{Type: appsv1.DeploymentReplicaFailure, Status: corev1.ConditionTrue, Reason: "FailedCreate", Message: c.refusal}}
		}
		// A cache lists pods in no fixed order, and that must not change a status.
		for range 2 {
			if diff := cmp.Diff(c.want, Count(&d, c.pods)); diff != "" {
				t.Errorf("%s (-want +got):\n%s", name, diff)
			}
			slices.Reverse(c.pods)
		}
	}
}
