// Package servingconfig follows Knative Serving's own ConfigMaps, in Serving's namespace.
package servingconfig

import (
	"context"
	"sync"

	netconfig "knative.dev/networking/pkg/config"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/configmap"
	configinformer "knative.dev/pkg/configmap/informer"
	"knative.dev/pkg/logging"
	asconfig "knative.dev/serving/pkg/autoscaler/config"
	"knative.dev/serving/pkg/autoscaler/config/autoscalerconfig"
	"knative.dev/serving/pkg/deployment"
	"knative.dev/serving/pkg/reconciler/autoscaling/config"

	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// Settings is safe for concurrent use. What it returns must not be changed.
type Settings struct {
	store *config.Store

	mu        sync.Mutex
	listeners []func()
}

// Start returns Settings once they have been read from the cluster.
func Start(ctx context.Context) *Settings {
	namespace := wiring.ServingNamespace()
	watcher := configinformer.NewInformedWatcher(kubeclient.Get(ctx), namespace)
	s := New(ctx, watcher)
	if err := watcher.Start(ctx.Done()); err != nil {
		logging.FromContext(ctx).Fatalf("Could not read Knative Serving's settings in namespace %q (set SERVING_NAMESPACE if it is elsewhere): %v", namespace, err)
	}
	return s
}

// New returns Settings that are known once the watcher has started.
func New(ctx context.Context, watcher configmap.Watcher) *Settings {
	s := &Settings{}
	s.store = config.NewStore(logging.FromContext(ctx).Named("serving-config"), func(string, any) {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, changed := range s.listeners {
			changed()
		}
	})
	s.store.WatchConfigs(watcher)
	return s
}

// OnChange calls changed after each change from now on.
func (s *Settings) OnChange(changed func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners = append(s.listeners, changed)
}

// Autoscaler is config-autoscaler.
func (s *Settings) Autoscaler() *autoscalerconfig.Config {
	return load[autoscalerconfig.Config](s, asconfig.ConfigName)
}

// Network is config-network.
func (s *Settings) Network() *netconfig.Config {
	return load[netconfig.Config](s, netconfig.ConfigMapName)
}

// Beneath is what annotations fall back on, with Serving's settings last.
func (s *Settings) Beneath(d annotation.Defaults) annotation.Cluster {
	pods := load[deployment.Config](s, deployment.ConfigName)
	return annotation.Cluster{Defaults: d, Autoscaler: s.Autoscaler(), ProgressDeadline: pods.ProgressDeadline, AlwaysSchedulable: pods.PodIsAlwaysSchedulable}
}

// load spares the copy of every ConfigMap that the store's own Load would make.
func load[T any](s *Settings, name string) *T {
	value, _ := s.store.UntypedLoad(name).(*T)
	return value
}
