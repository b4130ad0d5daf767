package autoscaler

import (
	"context"

	"k8s.io/client-go/tools/cache"
	sksinformer "knative.dev/networking/pkg/client/injection/informers/networking/v1alpha1/serverlessservice"
	podinformer "knative.dev/pkg/client/injection/kube/informers/core/v1/pod/filtered"
	"knative.dev/serving/pkg/apis/serving"
	painformer "knative.dev/serving/pkg/client/injection/informers/autoscaling/v1alpha1/podautoscaler"

	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/fleet"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/metering"
)

// startMetering counts the usage of a Fleet's Revisions until ctx ends.
func startMetering(ctx context.Context, f *fleet.Fleet, leads func(namespace string) bool) {
	pas := painformer.Get(ctx)
	f.Usage = metering.New(metering.Sources{
		PodAutoscalers: pas.Lister(), ServerlessServices: sksinformer.Get(ctx).Lister(), Deployments: f.Deployments, Pods: f.Pods,
		Leads:  leads,
		Sample: func(mode explain.Mode, key engine.Key) (engine.Sample, bool) { return f.Engine(mode).Sample(key) },
	})
	f.Live.OnStep(f.Usage.Wake)
	f.Shadow.OnStep(f.Usage.Wake)
	onRevision(ctx, []cache.SharedIndexInformer{pas.Informer(), podinformer.Get(ctx, serving.RevisionUID).Informer()}, f.Usage.Changed)
	go f.Usage.Run(ctx)
}
