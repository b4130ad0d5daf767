package leader

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"knative.dev/pkg/logging"
)

// A free lease goes to the first that asks, so one process can win them all. A
// process with too few therefore names itself as the heir of one, and the holder
// passes it on in place of its next renewal. The heir is waiting for just that,
// so the bucket is without a leader for a few calls to the API server.
const (
	heirKey = "scaling.headroom.dev/heir"
	// reservedSeconds is how long a lease waits for an heir that may have stopped.
	reservedSeconds = 2
)

// wanted returns which of all the leases a process should ask for, or nil. It is
// one of the holder with the most, if that has two more. So each move evens the
// shares, and moves end once none is two above another.
func wanted(identity string, all []*coordinationv1.Lease) *coordinationv1.Lease {
	held := map[string]int{}
	for _, lease := range all {
		// One move at a time, and none while a lease is falling free.
		if lease == nil || holder(lease) == "" || lease.Annotations[heirKey] != "" {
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

// askIfShort asks for a lease, if it is the one that this process wants.
func (l *leases) askIfShort(ctx context.Context, lease *coordinationv1.Lease) {
	if time.Now().Before(l.askFrom) {
		return
	}
	all := make([]*coordinationv1.Lease, l.family.buckets)
	for i := range all {
		all[i] = l.watch.latest(l.family.name(i))
	}
	if wanted(l.identity, all) != lease {
		return
	}
	lease = lease.DeepCopy()
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, heirKey, l.identity)
	if _, err := l.LeaseInterface.Update(ctx, lease, metav1.UpdateOptions{}); err != nil {
		logging.FromContext(ctx).Infow("Could not ask for a lease; will try again", "lease", lease.Name, zap.Error(err))
	}
}

// handOver always returns an error, which tells the elector that it has not renewed the lease.
func (l *leases) handOver(ctx context.Context, lease *coordinationv1.Lease, heir string) error {
	l.election.resign(lease.Name)
	lease = lease.DeepCopy()
	delete(lease.Annotations, heirKey)
	spec := &lease.Spec
	spec.HolderIdentity, spec.LeaseDurationSeconds, spec.AcquireTime = &heir, ptr.To[int32](reservedSeconds), spec.RenewTime
	spec.LeaseTransitions = ptr.To(ptr.Deref(spec.LeaseTransitions, 0) + 1)
	if _, err := l.LeaseInterface.Update(ctx, lease, metav1.UpdateOptions{}); err != nil {
		return fmt.Errorf("handing the lease to %s: %w", heir, err)
	}
	return fmt.Errorf("it was handed to %s, to share the work evenly", heir)
}
