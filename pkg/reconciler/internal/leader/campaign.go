package leader

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/leaderelection"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/system"
)

// queueName is the middle of each lease's name, as in headroom.controller.00-of-01.
const queueName = "controller"

// Campaign seeks an Election's leases with knative.dev/pkg's elector.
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
	own := newLeases(c.client.CoordinationV1().Leases(system.Namespace()), c.election, config)
	ctx = leaderelection.WithStandardLeaderElectorBuilder(ctx, withLeases{c.client, own}, config)
	elector, err := leaderelection.BuildElector(ctx, c.election, queueName, nil)
	if err != nil {
		return err
	}
	go own.watch.run(ctx, c.client)
	elector.Run(ctx)
	return nil
}

// Wait returns once the context has ended and the leases are released.
func (c *Campaign) Wait() { c.running.Wait() }

type begin func()

func (b begin) Reconcile(context.Context, string) error {
	b()
	return nil
}

// withLeases is a client whose calls on leases go through ours.
type withLeases struct {
	kubernetes.Interface
	leases *leases
}

func (c withLeases) CoordinationV1() coordinationclient.CoordinationV1Interface {
	return coordination{c.Interface.CoordinationV1(), c.leases}
}

type coordination struct {
	coordinationclient.CoordinationV1Interface
	leases *leases
}

func (c coordination) Leases(string) coordinationclient.LeaseInterface { return c.leases }
