package leader

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"knative.dev/pkg/leaderelection"
	"knative.dev/pkg/logging"
)

// leases stands between the elector and the API server, and adds what the elector lacks:
//
//   - It tells the Election of each renewal. The elector says only when it has given up.
//   - It keeps an idle process cheap. The elector has one pace for retries, renewals and a standby's reads.
//   - It evens the leases out over the processes (share.go).
//   - It keeps apart processes that disagree on the number of buckets (rivals.go).
//
// For any one lease, the elector makes one call at a time.
type leases struct {
	coordinationclient.LeaseInterface
	election *Election
	identity string
	// renewEvery leaves time for two renewals to be lost.
	renewEvery time.Duration
	// askFrom is when this process has shown that it keeps running, and may ask for others' leases.
	askFrom time.Time
	family  family
	watch   *watch
	rivals  *rivals
}

func newLeases(api coordinationclient.LeaseInterface, e *Election, config leaderelection.ComponentConfig) *leases {
	f := family{prefix: config.Component + "." + queueName + ".", buckets: int(config.Buckets)}
	return &leases{
		LeaseInterface: api, election: e, identity: config.Identity,
		renewEvery: config.RenewDeadline / 3, askFrom: time.Now().Add(2 * config.LeaseDuration),
		family: f, watch: newWatch(config.RenewDeadline / 2), rivals: newRivals(api, f),
	}
}

func holder(lease *coordinationv1.Lease) string { return ptr.Deref(lease.Spec.HolderIdentity, "") }

// Get waits for the next change to a lease that another process is renewing.
func (l *leases) Get(ctx context.Context, name string, o metav1.GetOptions) (*coordinationv1.Lease, error) {
	if lease := l.watch.latest(name); lease != nil && holder(lease) != l.identity {
		l.askIfShort(ctx, lease)
		if lease = l.watch.next(ctx, name); lease != nil {
			return lease, nil
		}
	}
	return l.LeaseInterface.Get(ctx, name, o)
}

func (l *leases) Create(ctx context.Context, lease *coordinationv1.Lease, o metav1.CreateOptions) (*coordinationv1.Lease, error) {
	return l.hold(ctx, lease.Name, func() (*coordinationv1.Lease, error) { return l.LeaseInterface.Create(ctx, lease, o) })
}

func (l *leases) Update(ctx context.Context, lease *coordinationv1.Lease, o metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	if holder(lease) == "" {
		return l.release(ctx, lease.Name)
	}
	if renewed, leading := l.election.lastRenewal(lease.Name); leading {
		if heir := lease.Annotations[heirKey]; heir != "" {
			return nil, l.handOver(ctx, lease, heir)
		}
		select {
		case <-time.After(time.Until(renewed.Add(l.renewEvery))):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	delete(lease.Annotations, heirKey) // It was put to an earlier holder.
	return l.hold(ctx, lease.Name, func() (*coordinationv1.Lease, error) { return l.LeaseInterface.Update(ctx, lease, o) })
}

// hold takes or renews a lease with write.
func (l *leases) hold(ctx context.Context, name string, write func() (*coordinationv1.Lease, error)) (*coordinationv1.Lease, error) {
	if err := l.unrivalled(ctx, name); err != nil {
		return nil, err
	}
	sent := time.Now()
	lease, err := write()
	if err != nil {
		return nil, err
	}
	// Of two rivals that write at once, at least one sees the other now.
	if err := l.unrivalled(ctx, name); err != nil {
		_, releasing := l.release(ctx, name)
		return nil, errors.Join(err, releasing)
	}
	if err := l.election.renew(name, sent); err != nil {
		logging.FromContext(ctx).Errorw("Could not resume work after a late lease renewal", zap.Error(err))
	}
	return lease, nil
}

// unrivalled need not look while the lease is fresh: no rival can have begun to lead.
func (l *leases) unrivalled(ctx context.Context, name string) error {
	if _, leading := l.election.lastRenewal(name); leading {
		return nil
	}
	return l.rivals.none(ctx)
}

// release stops writing, and then gives up a lease if it is still ours. The
// elector does not look: after a pause in the middle of a renewal it would
// release its successor's, take it again at once, and lead beside it.
func (l *leases) release(ctx context.Context, name string) (released *coordinationv1.Lease, err error) {
	l.election.resign(name)
	// A request for the lease may come between the read and the write.
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		lease, err := l.LeaseInterface.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if holder(lease) != l.identity {
			return fmt.Errorf("the lease has passed to %q", holder(lease))
		}
		released, err = vacate(ctx, l.LeaseInterface, lease)
		return err
	})
	return released, err
}

// vacate fails if the lease has changed since it was read.
func vacate(ctx context.Context, api coordinationclient.LeaseInterface, lease *coordinationv1.Lease) (*coordinationv1.Lease, error) {
	lease.Spec.HolderIdentity = ptr.To("")
	return api.Update(ctx, lease, metav1.UpdateOptions{})
}
