package leader

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"go.uber.org/zap"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/utils/ptr"
	"knative.dev/pkg/leaderelection"
	"knative.dev/pkg/logging"
)

// A free lease goes to the first that asks, so one process can win them all. A
// process with too few therefore names itself as the heir of one, and the holder
// passes it on in place of its next renewal. The heir finds it at its next poll.
const heirKey = "scaling.headroom.dev/heir"

// wanted returns which of all the leases a process should ask for, or nil. It is
// one of the holder with the most, if that has two more. So each move evens the
// shares, and moves end once none is two above another.
func wanted(identity string, all []*coordinationv1.Lease) *coordinationv1.Lease {
	held := map[string]int{}
	for _, lease := range all {
		// One move at a time, and none while a lease is falling free.
		if holder(lease) == "" || lease.Annotations[heirKey] != "" {
			return nil
		}
		held[holder(lease)]++
	}
	var best *coordinationv1.Lease
	most := held[identity] + 1
	for _, lease := range all {
		if n := held[holder(lease)]; n > most {
			best, most = lease, n
		}
	}
	return best
}

// share asks for leases until ctx ends, once this process has shown that it keeps running.
func share(ctx context.Context, api coordinationclient.LeaseInterface, config leaderelection.ComponentConfig) {
	from := time.Now().Add(2 * config.LeaseDuration)
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if time.Now().Before(from) {
			return
		}
		if err := askIfShort(ctx, api, config); err != nil {
			logging.FromContext(ctx).Infow("Could not ask for a lease; will try again", zap.Error(err))
		}
	}, config.RenewDeadline/3)
}

func askIfShort(ctx context.Context, api coordinationclient.LeaseInterface, config leaderelection.ComponentConfig) error {
	ctx, cancel := context.WithTimeout(ctx, config.RenewDeadline)
	defer cancel()
	list, err := api.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	names := familyOf(config).names()
	var all []*coordinationv1.Lease
	for i := range list.Items {
		if slices.Contains(names, list.Items[i].Name) {
			all = append(all, &list.Items[i])
		}
	}
	if lease := wanted(config.Identity, all); lease != nil && len(all) == len(names) {
		metav1.SetMetaDataAnnotation(&lease.ObjectMeta, heirKey, config.Identity)
		_, err = api.Update(ctx, lease, metav1.UpdateOptions{})
	}
	return err
}

// handOver always returns an error, which tells the elector that it has not renewed the lease.
func (l *lock) handOver(ctx context.Context, lease *coordinationv1.Lease, heir string) error {
	l.election.resign(lease.Name)
	reserved := int32(math.Ceil(l.pollWithin().Seconds()))
	spec := &lease.Spec
	spec.HolderIdentity, spec.LeaseDurationSeconds, spec.AcquireTime = &heir, &reserved, spec.RenewTime
	spec.LeaseTransitions = ptr.To(ptr.Deref(spec.LeaseTransitions, 0) + 1)
	if _, err := l.api.Update(ctx, lease, metav1.UpdateOptions{}); err != nil {
		return fmt.Errorf("handing the lease to %s: %w", heir, err)
	}
	return fmt.Errorf("it was handed to %s, to share the work evenly", heir)
}
