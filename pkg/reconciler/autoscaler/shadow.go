package autoscaler

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	deploymentinformer "knative.dev/pkg/client/injection/kube/informers/apps/v1/deployment/filtered"
	podinformer "knative.dev/pkg/client/injection/kube/informers/core/v1/pod/filtered"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/kmeta"
	"knative.dev/pkg/logging"
	pkgreconciler "knative.dev/pkg/reconciler"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"
	asconfig "knative.dev/serving/pkg/autoscaler/config"
	"knative.dev/serving/pkg/autoscaler/config/autoscalerconfig"
	painformer "knative.dev/serving/pkg/client/injection/informers/autoscaling/v1alpha1/podautoscaler"
	revisioninformer "knative.dev/serving/pkg/client/injection/informers/serving/v1/revision"
	"knative.dev/serving/pkg/deployment"

	"github.com/headroom-autoscaler/headroom/pkg/internal/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/internal/engine"
	"github.com/headroom-autoscaler/headroom/pkg/internal/explain"
	"github.com/headroom-autoscaler/headroom/pkg/internal/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/leader"
	pkgwatch "github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/watch"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/workload"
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
}

func startShadows(ctx context.Context, live *reconciler, c *cluster) *shadows {
	logger := logging.FromContext(ctx).Named("shadow")
	s := &shadows{live: live, cluster: c}
	s.impl = controller.NewContext(ctx, s, controller.ControllerOptions{WorkQueueName: "shadows", Logger: logger})
	s.shadow = engine.NewShadow(engine.Senses{Leads: c.leads, Changed: s.impl.EnqueueKey, Scrape: c.Scrape, Measure: c.Measure}, logger)
	s.PromoteFunc = func(pkgreconciler.Bucket, func(pkgreconciler.Bucket, types.NamespacedName)) error {
		s.resync()
		return nil
	}
	s.DemoteFunc = func(pkgreconciler.Bucket) { s.resync() }
	leader.From(ctx).Join(s.impl)
	live.overrides.OnRevision(s.enqueue)

	synced := s.watch(ctx)
	go s.shadow.Run(ctx)
	go func() {
		if cache.WaitForCacheSync(ctx.Done(), synced...) {
			_ = s.impl.RunContext(ctx, 1) // It fails only in an election of its own.
		}
	}()
	return s
}

func (s *shadows) watch(ctx context.Context) (synced []cache.InformerSynced) {
	related := controller.HandleAll(func(obj any) {
		if object, err := kmeta.DeletionHandlingAccessor(obj); err == nil {
			s.enqueue(engine.Key{Namespace: object.GetNamespace(), Name: cmp.Or(object.GetLabels()[serving.RevisionLabelKey], object.GetName())})
		}
	})
	for _, informer := range []cache.SharedIndexInformer{
		painformer.Get(ctx).Informer(), revisioninformer.Get(ctx).Informer(),
		podinformer.Get(ctx, serving.RevisionUID).Informer(), deploymentinformer.Get(ctx, serving.RevisionUID).Informer(),
	} {
		pkgwatch.Add(ctx, informer, related)
		synced = append(synced, informer.HasSynced)
	}
	return synced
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
	if pa, err := s.cluster.podAutoscaler(key); err == nil && pa.DeletionTimestamp == nil && explain.ModeOf(pa) == explain.Shadow {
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
		s.shadow.Forget(key)
		return nil
	}
	revisionUID := pa.Labels[serving.RevisionUID]
	d, err := s.live.deployments.Deployments(pa.Namespace).Get(pa.Spec.ScaleTargetRef.Name)
	if err != nil || d.Labels[serving.RevisionUID] != revisionUID {
		s.shadow.Forget(key)
		return nil //nolint:nilerr // A lister's only error is "not found".
	}

	census := workload.Count(d, s.live.pods.Of(revisionUID))
	resolved := annotation.Resolve(pa, s.cluster.defaults(), s.shadow.LastGood(key, pa.UID, ""))
	effect := s.live.overrides.Effect(key)
	effect.Apply(&resolved.Settings.Policy)
	s.shadow.Follow(key, &engine.Observation{
		UID: pa.UID, Settings: resolved.Settings, Good: resolved.Good, Found: s.live.found(pa),
		World:  scaler.World{Ready: census.Ready, Unrouted: s.live.unrouted(pa), Waiting: census.Block.ForRoom()},
		Target: engine.Target{Replicas: ptr.Deref(d.Spec.Replicas, 1)},
	})
	// An event that came before the engine knew the Revision was not queued.
	if s.shadowed(key) == nil {
		s.shadow.Forget(key)
	}
	return nil
}

// defaults is what Serving's ConfigMaps say, outside a generated reconciler.
func (c *cluster) defaults() annotation.Cluster {
	scaling, _ := c.config.UntypedLoad(asconfig.ConfigName).(*autoscalerconfig.Config)
	deploying, _ := c.config.UntypedLoad(deployment.ConfigName).(*deployment.Config)
	return annotation.Cluster{Autoscaler: scaling, ProgressDeadline: deploying.ProgressDeadline}
}
