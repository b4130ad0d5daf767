package autoscaler

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"
	pkgreconciler "knative.dev/pkg/reconciler"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	painformer "knative.dev/serving/pkg/client/injection/informers/autoscaling/v1alpha1/podautoscaler"

	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/fleet"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/leader"
)

// shadows decides for the Revisions of other classes that ask for it. It has a
// queue and an engine of its own, so that it delays no real decision.
type shadows struct {
	pkgreconciler.LeaderAwareFuncs
	// live and cluster lend their caches.
	live    *reconciler
	cluster *cluster
	shadow  *engine.Shadow
	impl    *controller.Impl
	// unrelayed is set where no activator's reports come.
	unrelayed bool
}

// startShadows starts their engine and the live one, and puts both into the Fleet.
func startShadows(ctx context.Context, objects *shared.Objects, live *reconciler, c *cluster) *shadows {
	logger := logging.FromContext(ctx).Named("shadow")
	s := &shadows{live: live, cluster: c}
	s.impl = controller.NewContext(ctx, s, controller.ControllerOptions{WorkQueueName: "shadows", Logger: logger})
	s.shadow = engine.NewShadow(engine.Readers{Leads: c.leads, Changed: s.impl.EnqueueKey, Scrape: c.Scrape, Measure: c.Measure}, logger)
	s.PromoteFunc = func(pkgreconciler.Bucket, func(pkgreconciler.Bucket, types.NamespacedName)) error {
		s.resync()
		return nil
	}
	s.DemoteFunc = func(pkgreconciler.Bucket) { s.resync() }
	*objects.Fleet = fleet.Fleet{
		Live: live.engine, Shadow: s.shadow.Engine, Deployments: live.deployments, Pods: live.pods, Scrape: c.Scrape, Fallback: objects.Fallback,
	}
	c.config.OnChange(s.resync)
	live.overrides.OnRevision(s.enqueue)
	onDefaults(ctx, objects, s.enqueue)
	onRevision(ctx, shadowInformers(ctx), s.enqueue)
	go live.engine.Run(ctx)
	go s.shadow.Run(ctx)
	return s
}

func shadowInformers(ctx context.Context) []cache.SharedIndexInformer {
	return append(workloadInformers(ctx), painformer.Get(ctx).Informer())
}

// runBeside runs their queue in a process whose controller is the live one.
func (s *shadows) runBeside(ctx context.Context, election *leader.Election) {
	election.Join(s.impl)
	var synced []cache.InformerSynced
	for _, informer := range shadowInformers(ctx) {
		synced = append(synced, informer.HasSynced)
	}
	go func() {
		if cache.WaitForCacheSync(ctx.Done(), synced...) {
			_ = s.impl.RunContext(ctx, 1) // It fails only in an election of its own.
		}
	}()
}

// enqueue passes a Revision that is in shadow, or was.
func (s *shadows) enqueue(key engine.Key) {
	if s.shadowed(key) != nil || s.shadow.Knows(key) {
		s.impl.EnqueueKey(key)
	}
}

func (s *shadows) resync() {
	all, _ := s.cluster.pas.List(labels.Everything()) // Listing a cache cannot fail.
	for _, pa := range all {
		s.enqueue(engine.Key{Namespace: pa.Namespace, Name: pa.Name})
	}
}

func (s *shadows) shadowed(key engine.Key) *v1alpha1.PodAutoscaler {
	if pa, err := s.cluster.podAutoscaler(key); err == nil && pa.DeletionTimestamp == nil && s.live.fleet.Mode(pa) == explain.Shadow {
		return pa
	}
	return nil
}

// Reconcile tells the shadow engine what the caches hold.
func (s *shadows) Reconcile(_ context.Context, text string) error {
	name, _ := cache.ParseObjectName(text) // The keys are our own.
	key := name.AsNamespacedName()
	pa := s.shadowed(key)
	if pa == nil || !s.IsLeaderFor(key) {
		if moved, err := s.cluster.podAutoscaler(key); err == nil && ours(moved) && moved.DeletionTimestamp == nil && !s.unrelayed && !s.shadow.HandOver(key, s.live.engine) {
			return controller.NewRequeueAfter(time.Second)
		}
		s.shadow.Forget(key)
		return nil
	}
	seen, ok := s.live.observe(pa, s.shadow.Engine)
	if !ok {
		s.shadow.Forget(key)
		return nil
	}
	// The room that the other autoscaler's pods find says nothing of those that Headroom would ask for.
	seen.World.Placed, seen.World.Unbound, seen.World.Unrelayed = 0, 0, s.unrelayed
	s.shadow.Follow(key, &seen.Observation)
	// An event that came before the engine knew the Revision was not queued.
	if s.shadowed(key) == nil {
		s.shadow.Forget(key)
	}
	return nil
}
