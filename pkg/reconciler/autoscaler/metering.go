package autoscaler

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	sksinformer "knative.dev/networking/pkg/client/injection/informers/networking/v1alpha1/serverlessservice"
	podinformer "knative.dev/pkg/client/injection/kube/informers/core/v1/pod/filtered"
	"knative.dev/pkg/injection"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/system"
	"knative.dev/serving/pkg/apis/serving"
	painformer "knative.dev/serving/pkg/client/injection/informers/autoscaling/v1alpha1/podautoscaler"

	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/watch"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/metering"
)

// startMetering counts the usage of the Fleet's Revisions until ctx ends.
func startMetering(ctx context.Context, objects *shared.Objects) {
	f, pas := objects.Fleet, painformer.Get(ctx)
	f.Usage = metering.New(metering.Sources{
		PodAutoscalers: pas.Lister(), ServerlessServices: sksinformer.Get(ctx).Lister(), Deployments: f.Deployments, Pods: f.Pods,
		Leads: objects.Election.Leads, Mode: f.Mode,
		Sample: func(mode explain.Mode, key engine.Key) (engine.Sample, bool) { return f.Engine(mode).Sample(key) },
	})
	f.Live.OnStep(f.Usage.Wake)
	f.Shadow.OnStep(f.Usage.Wake)
	onRevision(ctx, []cache.SharedIndexInformer{pas.Informer(), podinformer.Get(ctx, serving.RevisionUID).Informer()}, f.Usage.Changed)
	onDefaults(ctx, objects, f.Usage.Changed)
	go f.Usage.Run(ctx)
	storeUsage(ctx, objects)
}

// storeUsage does not wait for what is stored, as no decision needs it.
func storeUsage(ctx context.Context, objects *shared.Objects) {
	// A client of its own, so that it spends no other work's rate limit.
	kube := kubernetes.NewForConfigOrDie(injection.GetConfig(ctx))
	store := &metering.Store{
		Recorder: objects.Fleet.Usage, ConfigMaps: kube.CoreV1().ConfigMaps(system.Namespace()),
		Exists: objects.Defaults.Exists, Logger: logging.FromContext(ctx).Named("usage"),
	}
	informer := coreinformers.NewFilteredConfigMapInformer(kube, system.Namespace(), 0, cache.Indexers{},
		func(o *metav1.ListOptions) { o.LabelSelector = metering.StoreLabel })
	watch.On(ctx, informer, nil, func(c *corev1.ConfigMap) {
		if _, exists, _ := informer.GetStore().Get(c); exists {
			store.Changed(c)
		} else {
			store.Deleted(c)
		}
	})
	go informer.RunWithContext(ctx)
	objects.Closing.Go(func() { store.Run(ctx) })
}
