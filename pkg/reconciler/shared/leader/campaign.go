package leader

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	kubeelection "k8s.io/client-go/tools/leaderelection"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/hash"
	"knative.dev/pkg/leaderelection"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/reconciler"
	"knative.dev/pkg/system"
)

// Campaign seeks an Election's leases with client-go's elector.
type Campaign struct {
	election *Election
	client   kubernetes.Interface
	config   leaderelection.ComponentConfig
	running  sync.WaitGroup
}

// Campaign returns a Campaign that has not begun.
func (e *Election) Campaign(client kubernetes.Interface, config leaderelection.ComponentConfig) *Campaign {
	return &Campaign{election: e, client: client, config: config}
}

// NewController returns a controller whose one piece of work is to begin the
// Campaign. Controllers start once the caches are full, and a process must not
// lead before that.
func (c *Campaign) NewController(ctx context.Context, _ configmap.Watcher) *controller.Impl {
	logger := logging.FromContext(ctx)
	run := func() {
		if err := c.run(ctx); err != nil {
			logger.Fatal("Could not set up leader election: ", err)
		}
	}
	impl := controller.NewContext(ctx, begin(func() { c.running.Go(run) }),
		controller.ControllerOptions{WorkQueueName: "campaign", Logger: logger, Concurrency: 1})
	impl.EnqueueKey(types.NamespacedName{Name: "begin"})
	return impl
}

func (c *Campaign) run(ctx context.Context) (err error) {
	config := c.config
	if config.Identity, err = leaderelection.UniqueID(); err != nil {
		return err
	}
	api, family := c.client.CoordinationV1().Leases(system.Namespace()), familyOf(config)
	rivals := newRivals(api, family)
	for _, bucket := range hash.NewBucketSet(sets.New(family.names()...)).Buckets() {
		elector, err := c.elector(ctx, bucket, &lock{api: api, name: bucket.Name(), config: config, election: c.election, rivals: rivals, began: time.Now()})
		if err != nil {
			return err
		}
		// Run returns when the lease is lost.
		c.running.Go(func() { wait.UntilWithContext(ctx, elector.Run, 0) })
	}
	if family.buckets > 1 {
		share(ctx, api, config)
	}
	return nil
}

func (c *Campaign) elector(ctx context.Context, bucket reconciler.Bucket, l *lock) (*kubeelection.LeaderElector, error) {
	promote := func(context.Context) {
		if err := c.election.Promote(bucket, nil); err != nil {
			logging.FromContext(ctx).Fatalf("Could not begin to lead %s: %v", bucket.Name(), err)
		}
	}
	return kubeelection.NewLeaderElector(kubeelection.LeaderElectionConfig{
		Lock: l, Name: l.Identity(), ReleaseOnCancel: true,
		LeaseDuration: c.config.LeaseDuration, RenewDeadline: c.config.RenewDeadline, RetryPeriod: c.config.RetryPeriod,
		Callbacks: kubeelection.LeaderCallbacks{OnStartedLeading: promote, OnStoppedLeading: func() { c.election.Demote(bucket) }},
	})
}

// Wait returns once the context has ended and the leases are released.
func (c *Campaign) Wait() { c.running.Wait() }

type begin func()

func (b begin) Reconcile(context.Context, string) error {
	b()
	return nil
}
