package autoscaler

import (
	"context"

	kubeclient "knative.dev/pkg/client/injection/kube/client"
	configinformer "knative.dev/pkg/configmap/informer"
	"knative.dev/pkg/logging"
	asconfig "knative.dev/serving/pkg/autoscaler/config"
	"knative.dev/serving/pkg/autoscaler/config/autoscalerconfig"
	"knative.dev/serving/pkg/deployment"
	"knative.dev/serving/pkg/reconciler/autoscaling/config"

	"github.com/headroom-autoscaler/headroom/pkg/internal/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/internal/attach"
)

// watchServingConfig follows Serving's own ConfigMaps, in Serving's namespace.
func watchServingConfig(ctx context.Context, c *cluster, changed func()) *config.Store {
	logger := logging.FromContext(ctx)
	store := config.NewStore(logger.Named("serving-config"), func(string, any) { changed() })
	namespace := attach.ServingNamespace()
	watcher := configinformer.NewInformedWatcher(kubeclient.Get(ctx), namespace)
	store.WatchConfigs(watcher)
	if err := watcher.Start(ctx.Done()); err != nil {
		logger.Fatalf("Could not read Knative Serving's settings in namespace %q (set SERVING_NAMESPACE if it is elsewhere): %v", namespace, err)
	}
	c.config = store.UntypedStore
	return store
}

// defaults is what Serving's ConfigMaps say.
func (c *cluster) defaults() annotation.Cluster {
	scaling, _ := c.config.UntypedLoad(asconfig.ConfigName).(*autoscalerconfig.Config)
	deploying, _ := c.config.UntypedLoad(deployment.ConfigName).(*deployment.Config)
	return annotation.Cluster{Autoscaler: scaling, ProgressDeadline: deploying.ProgressDeadline}
}
