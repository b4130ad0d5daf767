package apitest

import (
	"cmp"
	"context"
	"sync"
	"time"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/injection"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/reconciler"

	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/defaults"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/platform"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/leader"
)

// SystemNamespace is where the controllers take themselves to run.
const SystemNamespace = "headroom-system"

// Replica is one process's controller, with caches of its own.
type Replica struct {
	server *Server
	impl   *controller.Impl
	aware  reconciler.LeaderAware
}

// Start runs a controller as a standby until the test ends. It returns once the caches are full.
func (s *Server) Start(name string, construct shared.Constructor) *Replica {
	s.t.Helper()
	config := &rest.Config{
		Host: "api.invalid", Transport: transport{s, name}, QPS: cmp.Or(s.QPS, -1), Burst: 1,
		ContentConfig: rest.ContentConfig{ContentType: runtime.ContentTypeJSON},
	}
	ctx := logging.WithLogger(s.t.Context(), zap.NewNop().Sugar())
	ctx = injection.WithConfig(shared.WithSelectors(ctx), config)
	ctx, informers := injection.Default.SetupInformers(ctx, config)

	inherited := defaults.Start(ctx, kubeclient.Get(ctx), SystemNamespace, nil)
	impl := construct(ctx, shared.New(ctx, ServingDefaults(ctx), inherited, &platform.Monitor{}, leader.New(time.Minute)))
	aware, ok := impl.Reconciler.(reconciler.LeaderAware)
	if !ok {
		s.t.Fatal("the reconciler does not follow an election")
	}
	// With its other methods hidden, the controller holds no election of its own.
	impl.Reconciler = struct{ controller.Reconciler }{impl.Reconciler}
	if err := controller.StartInformers(ctx.Done(), informers...); err != nil {
		s.t.Fatal(err)
	}
	s.run(ctx, impl)
	return &Replica{s, impl, aware}
}

func (s *Server) run(ctx context.Context, impl *controller.Impl) {
	var running sync.WaitGroup
	s.t.Cleanup(running.Wait)
	running.Go(func() {
		if err := impl.Run(ctx); err != nil {
			s.t.Error(err)
		}
	})
}

// Promote makes the Replica lead every namespace.
func (r *Replica) Promote() {
	r.server.t.Helper()
	if err := r.aware.Promote(reconciler.UniversalBucket(), r.impl.MaybeEnqueueBucketKey); err != nil {
		r.server.t.Fatal(err)
	}
}

// Demote makes the Replica a standby again.
func (r *Replica) Demote() { r.aware.Demote(reconciler.UniversalBucket()) }
