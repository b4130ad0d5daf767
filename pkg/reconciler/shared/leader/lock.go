package leader

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"knative.dev/pkg/leaderelection"
	"knative.dev/pkg/logging"
)

// lock is one lease, as the elector uses it. Unlike client-go's own:
//
//   - It tells the Election of each renewal. The elector says only when it has given up.
//   - It passes the lease to a process that has too few (share.go).
//   - It keeps apart processes that disagree on the number of buckets (rivals.go).
//   - It leaves a released lease to a standby, which knows the recent load, if this process has only just begun.
//
// The elector makes one call at a time.
type lock struct {
	api      coordinationclient.LeaseInterface
	name     string
	config   leaderelection.ComponentConfig
	election *Election
	rivals   *rivals
	began    time.Time
	// lease is as last read or written. An update fails if it has changed since.
	lease *coordinationv1.Lease
}

var _ resourcelock.Interface = (*lock)(nil)

func holder(lease *coordinationv1.Lease) string { return ptr.Deref(lease.Spec.HolderIdentity, "") }

// pollWithin is how soon a running process has tried for a lease: it polls within 2.2 retry periods.
func (l *lock) pollWithin() time.Duration { return 3 * l.config.RetryPeriod }

func (l *lock) Identity() string { return l.config.Identity }

func (l *lock) Describe() string { return l.name }

func (l *lock) RecordEvent(string) {}

func (l *lock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	lease, err := l.api.Get(ctx, l.name, metav1.GetOptions{})
	if err != nil {
		return nil, nil, err
	}
	l.lease = lease
	record := resourcelock.LeaseSpecToLeaderElectionRecord(&lease.Spec)
	raw, err := json.Marshal(record)
	return record, raw, err
}

func (l *lock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: l.name}, Spec: resourcelock.LeaderElectionRecordToLeaseSpec(&record)}
	return l.hold(ctx, func() (*coordinationv1.Lease, error) { return l.api.Create(ctx, lease, metav1.CreateOptions{}) })
}

func (l *lock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	if record.HolderIdentity == "" {
		return l.release(ctx)
	}
	lease := l.lease.DeepCopy()
	heir := lease.Annotations[heirKey]
	delete(lease.Annotations, heirKey)
	lease.Spec = resourcelock.LeaderElectionRecordToLeaseSpec(&record)
	switch renewed, leading := l.election.lastRenewal(l.name); {
	case leading && heir != "":
		return l.handOver(ctx, lease, heir)
	case leading && time.Since(renewed) < l.config.RenewDeadline/4:
		// The elector renews as often as it retries. The Election counts only the renewals that are written.
		return nil
	case holder(l.lease) == "" && time.Since(l.began) < l.pollWithin():
		return errors.New("this process has only just begun, and leaves the lease to a standby for now")
	}
	return l.hold(ctx, func() (*coordinationv1.Lease, error) { return l.api.Update(ctx, lease, metav1.UpdateOptions{}) })
}

// hold takes or renews the lease with write.
func (l *lock) hold(ctx context.Context, write func() (*coordinationv1.Lease, error)) error {
	if err := l.unrivalled(ctx); err != nil {
		return err
	}
	sent := time.Now()
	lease, err := write()
	if err != nil {
		return err
	}
	l.lease = lease
	// Of two rivals that write at once, at least one sees the other now.
	if err := l.unrivalled(ctx); err != nil {
		return errors.Join(err, l.release(ctx))
	}
	if err := l.election.renew(l.name, sent); err != nil {
		logging.FromContext(ctx).Errorw("Could not resume work after a late lease renewal", zap.Error(err))
	}
	return nil
}

// unrivalled need not look while the lease is fresh: no rival can have begun to lead.
func (l *lock) unrivalled(ctx context.Context) error {
	if _, leading := l.election.lastRenewal(l.name); leading {
		return nil
	}
	return l.rivals.none(ctx)
}

// release stops writing, and then gives up the lease if it is still ours. The
// elector does not check: after a pause in the middle of a renewal it would
// release its successor's, take it again at once, and lead beside it.
func (l *lock) release(ctx context.Context) error {
	l.election.resign(l.name)
	// A request for the lease may come between the read and the write.
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		lease, err := l.api.Get(ctx, l.name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if holder(lease) != l.Identity() {
			return fmt.Errorf("the lease has passed to %q", holder(lease))
		}
		return vacate(ctx, l.api, lease)
	})
}

// vacate fails if the lease has changed since it was read.
func vacate(ctx context.Context, api coordinationclient.LeaseInterface, lease *coordinationv1.Lease) error {
	lease.Spec.HolderIdentity = ptr.To("")
	_, err := api.Update(ctx, lease, metav1.UpdateOptions{})
	return err
}
