package leader

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/utils/ptr"
	"knative.dev/pkg/logging"
)

// client wraps the client that the elector uses, so that the Election learns
// of each renewal: the elector itself says only when it has given up.
type client struct {
	kubernetes.Interface
	election *Election
}

func (c client) CoordinationV1() coordinationclient.CoordinationV1Interface {
	return coordination{c.Interface.CoordinationV1(), c.election}
}

type coordination struct {
	coordinationclient.CoordinationV1Interface
	election *Election
}

func (c coordination) Leases(namespace string) coordinationclient.LeaseInterface {
	return leases{c.CoordinationV1Interface.Leases(namespace), c.election}
}

type leases struct {
	coordinationclient.LeaseInterface
	election *Election
}

func (l leases) Create(ctx context.Context, lease *coordinationv1.Lease, o metav1.CreateOptions) (*coordinationv1.Lease, error) {
	return l.note(ctx, func() (*coordinationv1.Lease, error) { return l.LeaseInterface.Create(ctx, lease, o) })
}

func (l leases) Update(ctx context.Context, lease *coordinationv1.Lease, o metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	if ptr.Deref(lease.Spec.HolderIdentity, "") == "" {
		// Stop writing before the lease is released, not after.
		l.election.mu.Lock()
		delete(l.election.renewed, lease.Name)
		l.election.mu.Unlock()
		return l.release(ctx, lease, o)
	}
	return l.note(ctx, func() (*coordinationv1.Lease, error) { return l.LeaseInterface.Update(ctx, lease, o) })
}

// release gives up a lease only if it is still ours. The elector does not look:
// after a pause in the middle of a renewal it would release its successor's,
// take it again at once, and lead beside it.
func (l leases) release(ctx context.Context, released *coordinationv1.Lease, o metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	current, err := l.Get(ctx, released.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	if holder := ptr.Deref(current.Spec.HolderIdentity, ""); holder != ptr.Deref(l.election.identity.Load(), "") {
		return nil, fmt.Errorf("the lease has passed to %q", holder)
	}
	return l.LeaseInterface.Update(ctx, released, o)
}

func (l leases) note(ctx context.Context, write func() (*coordinationv1.Lease, error)) (*coordinationv1.Lease, error) {
	sent := time.Now()
	lease, err := write()
	if err != nil {
		return nil, err
	}
	l.election.identity.Store(lease.Spec.HolderIdentity)
	if err := l.election.renew(lease.Name, sent); err != nil {
		logging.FromContext(ctx).Errorw("Could not resume work after a late lease renewal", zap.Error(err))
	}
	return lease, nil
}
