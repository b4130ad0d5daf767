package workload

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// A container is past its restarts once it has run twice as long as the time
// before, within these. The kubelet forgets its back-off after the longer.
const (
	soonestRecovery = time.Minute
	latestRecovery  = 10 * time.Minute
)

// crashes also holds for the moments in which such a container runs.
func crashes(s *corev1.ContainerStatus) bool {
	last := s.LastTerminationState.Terminated
	switch {
	case last == nil:
		return false
	case s.State.Waiting != nil && s.State.Waiting.Reason == "CrashLoopBackOff":
		return true
	case s.State.Running != nil:
		recovery := min(max(2*last.FinishedAt.Sub(last.StartedAt.Time), soonestRecovery), latestRecovery)
		return s.RestartCount > 1 && time.Since(s.State.Running.StartedAt.Time) < recovery
	}
	return s.RestartCount > 1
}

// completed reports whether a container is an init container that has done its work. A sidecar never has.
func completed(pod *corev1.Pod, s *corev1.ContainerStatus) bool {
	return s.State.Terminated != nil && s.State.Terminated.ExitCode == 0 && slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool {
		return c.Name == s.Name && ptr.Deref(c.RestartPolicy, "") != corev1.ContainerRestartPolicyAlways
	})
}

func describeExit(container string, exit *corev1.ContainerStateTerminated) string {
	if exit.Reason == "OOMKilled" {
		return fmt.Sprintf("container %s runs out of memory", container)
	}
	return fmt.Sprintf("container %s exits with code %d", container, exit.ExitCode)
}
