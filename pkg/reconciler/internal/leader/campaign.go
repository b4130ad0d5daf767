package leader

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/leaderelection"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/reconciler"
)

// Campaign seeks an Election's leases with knative.dev/pkg's elector.
type Campaign struct {
	election *Election
	client   kubernetes.Interface
	config   leaderelection.ComponentConfig
	running  sync.WaitGroup
}

// Campaign returns a Campaign that has not begun.
func (e *Election) Campaign(c kubernetes.Interface, config leaderelection.ComponentConfig) *Campaign {
	return &Campaign{election: e, client: client{c, e}, config: config}
}

// NewController returns a controller whose one piece of work is to begin the
// Campaign. Controllers start once the caches are full, and a process must not
// lead before that.
func (c *Campaign) NewController(ctx context.Context, _ configmap.Watcher) *controller.Impl {
	logger := logging.FromContext(ctx)
	elector, err := leaderelection.BuildElector(
		leaderelection.WithStandardLeaderElectorBuilder(ctx, c.client, c.config), c.election, "controller", nil)
	if err != nil {
		logger.Fatal("Could not set up leader election: ", err)
	}
	impl := controller.NewContext(ctx, begin(func() { c.running.Go(func() { elector.Run(ctx) }) }),
		controller.ControllerOptions{WorkQueueName: "campaign", Logger: logger, Concurrency: 1})
	impl.EnqueueKey(types.NamespacedName{Name: "begin"})
	return impl
}

// Wait returns once the context has ended and the leases are released.
func (c *Campaign) Wait() { c.running.Wait() }

type begin func()

func (b begin) Reconcile(context.Context, string) error {
	b()
	return nil
}

var _ reconciler.LeaderAware = (*Election)(nil)
