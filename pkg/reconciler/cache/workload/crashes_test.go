package workload

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/slim"
)

// The pods go through the cache's transform, which keeps only part of a container's status.
func TestAContainerThatIsPastItsRestartsIsNoCrash(t *testing.T) {
	transform := slim.NewTransform()
	ago := func(d time.Duration) metav1.Time { return metav1.NewTime(time.Now().Add(-d)) }
	up := func(d time.Duration) corev1.ContainerState {
		return corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: ago(d)}}
	}
	exited := func(code int32) corev1.ContainerState {
		return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code}}
	}
	for name, c := range map[string]struct {
		container string
		state     corev1.ContainerState
		lastRun   time.Duration
		broken    int32
	}{
		"an init container has completed":    {"fetch", exited(0), time.Second, 0},
		"an init container has failed again": {"fetch", exited(1), time.Second, 1},
		"a sidecar has ended again":          {"proxy", exited(0), time.Second, 1},
		"the app has ended again":            {"app", exited(0), time.Second, 1},
		"up for a moment":                    {"app", up(10 * time.Second), time.Second, 1},
		"up for far longer than before":      {"app", up(90 * time.Second), time.Second, 0},
		"not yet past where it crashed":      {"app", up(4 * time.Minute), 3 * time.Minute, 1},
		"an hour after a run of days":        {"app", up(time.Hour), 72 * time.Hour, 0},
	} {
		pod := &corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodRunning}}
		pod.Spec.InitContainers = []corev1.Container{{Name: "fetch"}, {Name: "proxy", RestartPolicy: ptr.To(corev1.ContainerRestartPolicyAlways)}}
		statuses := []corev1.ContainerStatus{{Name: c.container, State: c.state, RestartCount: 2, LastTerminationState: corev1.ContainerState{
			Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, StartedAt: ago(2*time.Hour + c.lastRun), FinishedAt: ago(2 * time.Hour)},
		}}}
		if c.container == "app" {
			pod.Status.ContainerStatuses = statuses
		} else {
			pod.Status.InitContainerStatuses = statuses
		}
		if _, err := transform(pod); err != nil {
			t.Fatal(err)
		}
		if got := Count(&appsv1.Deployment{}, []*corev1.Pod{pod}); got.Broken != c.broken || (got.Block.Reason == CrashLooping) != (c.broken > 0) {
			t.Errorf("%s: got %+v, want %d broken", name, got, c.broken)
		}
	}
}

// The kubelet drops a container's last state when it removes the dead container, often for many seconds of a crash loop.
func TestACrashLoopShowsWithoutALastState(t *testing.T) {
	transform := slim.NewTransform()
	exited := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 3}}
	up := func(d time.Duration) corev1.ContainerState {
		return corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(time.Now().Add(-d))}}
	}
	for name, c := range map[string]struct {
		status corev1.ContainerStatus
		detail string
		hidden bool
	}{
		"it has exited again":       {corev1.ContainerStatus{RestartCount: 2, State: exited}, "container app exits with code 3", true},
		"it runs again":             {corev1.ContainerStatus{RestartCount: 2, State: up(time.Second)}, "container app keeps exiting", true},
		"it has run for long":       {corev1.ContainerStatus{RestartCount: 2, State: up(time.Hour)}, "", false},
		"it has restarted but once": {corev1.ContainerStatus{RestartCount: 1, State: exited}, "", true},
		"the last state is there":   {corev1.ContainerStatus{RestartCount: 2, State: exited, LastTerminationState: exited}, "container app exits with code 3", false},
	} {
		c.status.Name = "app"
		pod := &corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{c.status}}}
		if _, err := transform(pod); err != nil {
			t.Fatal(err)
		}
		if got := Count(&appsv1.Deployment{}, []*corev1.Pod{pod}); got.Block.Detail != c.detail || got.ExitHidden != c.hidden {
			t.Errorf("%s: got %+v, want %q and a hidden exit: %t", name, got, c.detail, c.hidden)
		}
	}
}
