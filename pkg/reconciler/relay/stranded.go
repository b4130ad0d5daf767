package relay

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"knative.dev/pkg/controller"

	"github.com/headroom-autoscaler/headroom/pkg/internal/podstate"
)

const (
	// strandedAfter is longer than an activator's longest wait between two dials.
	strandedAfter = 30 * time.Second
	// strandedFor is how long the relay stays out of the path afterwards, because
	// each try may cost every Knative service a short outage.
	strandedFor = time.Hour
)

// rescueStranded detaches when the relays are ready but no activator can reach
// them, as under an egress policy that names the stock autoscaler's pods.
func (r *reconciler) rescueStranded(ctx context.Context, p path, a attachment) error {
	relays, activators := p.readyRelays(), running(p.pods.Activators)
	if !r.manageSelector || len(relays) == 0 || len(activators) == 0 || slices.ContainsFunc(activators, podstate.Ready) {
		return nil
	}
	// Both ends must have had the time to meet.
	since := slices.MaxFunc([]time.Time{a.Since, firstReady(relays), firstStarted(activators)}, time.Time.Compare)
	if wait := since.Add(strandedAfter).Sub(r.now()); wait > 0 {
		return controller.NewRequeueAfter(wait)
	}
	if connections, err := r.connections(ctx, p); err != nil || len(connections) > 0 {
		return err
	}
	a.Stranded = r.now().UTC()
	if err := r.save(ctx, a); err != nil {
		return err
	}
	return r.restore(ctx, p, "No activator is ready or can reach the relay (does a network policy forbid it?)")
}

// running leaves out the pods that are terminating, or whose containers are not all up.
func running(pods []*corev1.Pod) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool {
		statuses := pod.Status.ContainerStatuses
		return pod.DeletionTimestamp != nil || len(statuses) == 0 ||
			slices.ContainsFunc(statuses, func(s corev1.ContainerStatus) bool { return s.State.Running == nil })
	})
}

// firstStarted wants running pods, and at least one.
func firstStarted(pods []*corev1.Pod) time.Time {
	var times []time.Time
	for _, pod := range pods {
		var last time.Time
		for _, status := range pod.Status.ContainerStatuses {
			if started := status.State.Running.StartedAt.Time; started.After(last) {
				last = started
			}
		}
		times = append(times, last)
	}
	return slices.MinFunc(times, time.Time.Compare)
}

// firstReady wants ready pods, and at least one.
func firstReady(pods []*corev1.Pod) time.Time {
	var times []time.Time
	for _, pod := range pods {
		times = append(times, podstate.ReadySince(pod))
	}
	return slices.MinFunc(times, time.Time.Compare)
}
