// Package shared builds, in order, the objects that the controllers of a
// process have in common.
package shared

import (
	"context"
	"sync"

	sksinformer "knative.dev/networking/pkg/client/injection/informers/networking/v1alpha1/serverlessservice"
	deploymentinformer "knative.dev/pkg/client/injection/kube/informers/apps/v1/deployment/filtered"
	podinformer "knative.dev/pkg/client/injection/kube/informers/core/v1/pod/filtered"
	kubefactory "knative.dev/pkg/client/injection/kube/informers/factory/filtered"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"
	"knative.dev/serving/pkg/apis/serving"
	painformer "knative.dev/serving/pkg/client/injection/informers/autoscaling/v1alpha1/podautoscaler"
	servingfactory "knative.dev/serving/pkg/client/injection/informers/factory/filtered"
	revisioninformer "knative.dev/serving/pkg/client/injection/informers/serving/v1/revision"
	routeinformer "knative.dev/serving/pkg/client/injection/informers/serving/v1/route/filtered"
	serviceinformer "knative.dev/serving/pkg/client/injection/informers/serving/v1/service"

	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/budgets"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/defaults"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/overrides"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/platform"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/services"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/servingconfig"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/slim"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/workload"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/fleet"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/leader"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// Objects is one of each for the whole process.
type Objects struct {
	Serving   *servingconfig.Settings
	Defaults  *defaults.Tracker
	Pods      workload.Pods
	Services  *services.Tracker
	Overrides *overrides.Tracker
	Budgets   *budgets.Tracker
	Fleet     *fleet.Fleet
	Platform  *platform.Monitor
	Election  *leader.Election
	// Closing is the work that the process waits for once its context has ended.
	Closing sync.WaitGroup
}

// Fallback is what the annotations of a namespace's Revisions fall back on.
func (o *Objects) Fallback(namespace string) annotation.Cluster {
	return o.Serving.Beneath(o.Defaults.Of(namespace))
}

// Constructor makes one of the process's controllers.
type Constructor func(context.Context, *Objects) *controller.Impl

// WithSelectors says which objects the filtered informers watch. It must come before they are injected.
func WithSelectors(ctx context.Context) context.Context {
	return servingfactory.WithSelectors(kubefactory.WithSelectors(ctx, serving.RevisionUID), services.OwnRoutes)
}

// New must be called once, before the injected informers start.
func New(ctx context.Context, settings *servingconfig.Settings, inherited *defaults.Tracker, monitor *platform.Monitor, election *leader.Election) *Objects {
	podCache := podinformer.Get(ctx, serving.RevisionUID).Informer()
	slim.Caches(ctx, podCache, deploymentinformer.Get(ctx, serving.RevisionUID).Informer(), serviceinformer.Get(ctx).Informer(),
		revisioninformer.Get(ctx).Informer(), painformer.Get(ctx).Informer(), sksinformer.Get(ctx).Informer(),
		routeinformer.Get(ctx, services.OwnRoutes).Informer())
	pods, err := workload.NewPods(podCache.GetIndexer())
	if err != nil {
		logging.FromContext(ctx).Fatal("Could not index pods: ", err)
	}
	traffic := services.Start(ctx, pods, settings, inherited.Of)
	return &Objects{
		Serving: settings, Defaults: inherited, Platform: monitor, Election: election, Pods: pods, Services: traffic,
		Overrides: overrides.Start(ctx, traffic), Budgets: budgets.Start(ctx), Fleet: &fleet.Fleet{},
	}
}
