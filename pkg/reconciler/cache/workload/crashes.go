package workload

import (
	"cmp"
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
	switch {
	case s.State.Waiting != nil && s.State.Waiting.Reason == "CrashLoopBackOff":
		return true
	case s.State.Running != nil:
		recovery := soonestRecovery
		if last := s.LastTerminationState.Terminated; last != nil {
			recovery = min(max(2*last.FinishedAt.Sub(last.StartedAt.Time), recovery), latestRecovery)
		}
		return s.RestartCount > 1 && time.Since(s.State.Running.StartedAt.Time) < recovery
	}
	return s.RestartCount > 1
}

// hidesExit reports whether the kubelet has dropped a container's last state, as it does when it removes the dead container.
func hidesExit(s corev1.ContainerStatus) bool {
	return s.RestartCount > 0 && s.LastTerminationState.Terminated == nil && (s.State.Terminated != nil || crashes(&s))
}

// completed reports whether a container is an init container that has done its work. A sidecar never has.
func completed(pod *corev1.Pod, s *corev1.ContainerStatus) bool {
	return s.State.Terminated != nil && s.State.Terminated.ExitCode == 0 && slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool {
		return c.Name == s.Name && ptr.Deref(c.RestartPolicy, "") != corev1.ContainerRestartPolicyAlways
	})
}

func describeExit(s *corev1.ContainerStatus) string {
	switch exit := cmp.Or(s.LastTerminationState.Terminated, s.State.Terminated); {
	case exit == nil:
		return fmt.Sprintf("container %s keeps exiting", s.Name)
	case exit.Reason == "OOMKilled":
		return fmt.Sprintf("container %s runs out of memory", s.Name)
	default:
		return fmt.Sprintf("container %s exits with code %d", s.Name, exit.ExitCode)
	}
}
