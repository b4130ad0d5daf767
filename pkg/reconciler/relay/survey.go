package relay

import (
	"context"
	"net/netip"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-autoscaler/headroom/pkg/relay/attachment"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
	"github.com/headroom-autoscaler/headroom/pkg/source"
	"github.com/headroom-autoscaler/headroom/pkg/source/podstate"
)

// askTimeout bounds each of a survey's two rounds of questions.
const askTimeout = 1500 * time.Millisecond

// surveyor asks the pods on the report path what they see.
type surveyor struct {
	askRelay     func(context.Context, *corev1.Pod) (source.RelayStatus, error)
	askActivator func(context.Context, *corev1.Pod) source.ActivatorHealth
}

func newSurveyor() surveyor {
	return surveyor{
		askRelay: func(ctx context.Context, pod *corev1.Pod) (source.RelayStatus, error) {
			return source.AskRelay(ctx, wiring.FeedAddress(pod))
		},
		askActivator: func(ctx context.Context, pod *corev1.Pod) source.ActivatorHealth {
			return source.AskActivator(ctx, wiring.ActivatorAddress(pod))
		},
	}
}

// overhearing returns a surveyor that asks only the relays of which heard has no status.
// Dialling each every second would double what an idle relay costs.
func (s surveyor) overhearing(heard func(*corev1.Pod) (source.RelayStatus, bool)) surveyor {
	ask := s.askRelay
	s.askRelay = func(ctx context.Context, pod *corev1.Pod) (source.RelayStatus, error) {
		if status, ok := heard(pod); ok {
			return status, nil
		}
		return ask(ctx, pod)
	}
	return s
}

// survey is the evidence that no watch on the API would bring.
type survey struct {
	relays     attachment.Relays
	activators attachment.Activators
}

func (s surveyor) survey(ctx context.Context, service *corev1.Service, pods wiring.Pods) survey {
	relays, connections := s.surveyRelays(ctx, pods.Relays, pods.ReadyRelays(service))
	return survey{relays, s.surveyActivators(ctx, pods, connections)}
}

func (s surveyor) surveyRelays(ctx context.Context, all, ready []*corev1.Pod) (attachment.Relays, []netip.Addr) {
	type answer struct {
		status source.RelayStatus
		err    error
	}
	answers := askAll(ctx, all, func(ctx context.Context, pod *corev1.Pod) answer {
		status, err := s.askRelay(ctx, pod)
		return answer{status, err}
	})
	relays := attachment.Relays{Ready: len(ready)}
	var connections []netip.Addr
	for i, a := range answers {
		if a.err != nil {
			relays.Silent++
			continue
		}
		connections = append(connections, a.status.Activators...)
		if slices.Contains(ready, all[i]) {
			relays.Answering++
			if a.status.UpstreamDown {
				relays.Isolated++
			}
			if a.status.UptimeMillis < attachment.RecentFor.Milliseconds() {
				relays.Recent++
			}
		}
	}
	return relays, connections
}

// surveyActivators asks only those that no relay vouches for.
func (s surveyor) surveyActivators(ctx context.Context, pods wiring.Pods, connections []netip.Addr) (a attachment.Activators) {
	matched, anonymous := pods.Match(connections)
	var others []*corev1.Pod
	for _, pod := range pods.Activators {
		if !running(pod) {
			continue
		}
		if matched[pod] {
			a.Connected++
		} else {
			others = append(others, pod)
		}
	}
	for i, health := range askAll(ctx, others, s.askActivator) {
		ready := podstate.Ready(others[i])
		switch {
		case health == source.HasNoSocket:
			a.CutOff++
		case (health == source.HasSocket || ready) && anonymous > 0:
			a.Connected++
			anonymous--
		case health == source.HasSocket:
			a.Direct++
		case ready:
			a.Quiet++
		case health == source.NotServing:
			a.Hung++
		default:
			a.Unready++
		}
	}
	return a
}

// askAll asks all pods at once, so that a silent one delays no other.
func askAll[T any](ctx context.Context, pods []*corev1.Pod, ask func(context.Context, *corev1.Pod) T) []T {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	answers := make([]T, len(pods))
	var asking sync.WaitGroup
	for i, pod := range pods {
		asking.Go(func() { answers[i] = ask(ctx, pod) })
	}
	asking.Wait()
	return answers
}

// running is false for a pod that is terminating, or whose containers are not all up.
func running(pod *corev1.Pod) bool {
	statuses := pod.Status.ContainerStatuses
	return pod.DeletionTimestamp == nil && len(statuses) > 0 &&
		!slices.ContainsFunc(statuses, func(s corev1.ContainerStatus) bool { return s.State.Running == nil })
}
