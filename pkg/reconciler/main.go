// Package reconciler runs Headroom's controllers as one process.
package reconciler

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/injection"
	"knative.dev/pkg/injection/sharedmain"
	"knative.dev/pkg/leaderelection"
	"knative.dev/pkg/system"

	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/defaults"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/platform"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/servingconfig"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/leader"
)

const (
	component = "headroom"
	// defaultQPS is for each client. Scale writes and leases have clients of
	// their own, so status updates cannot starve them.
	defaultQPS = 200
	// startTimeout bounds each read that comes before anything else.
	startTimeout = 30 * time.Second
)

// Run runs the controllers under one leader election until ctx ends. base is the cluster's defaults where nobody has written any.
func Run(ctx context.Context, config *rest.Config, base map[string]string, controllers ...shared.Constructor) error {
	if config.QPS == 0 {
		config.QPS = defaultQPS
	}
	if config.Burst == 0 {
		config.Burst = 2 * int(config.QPS)
	}
	client, timing, err := leaseSettings(ctx, config)
	if err != nil {
		return err
	}
	election := leader.New(timing.RenewDeadline)
	campaign := election.Campaign(client, timing.GetComponentConfig(component))
	ctx = leaderelection.WithConfig(ctx, timing)
	ctx = withObservability(ctx, client)
	ctx = shared.WithSelectors(ctx)

	monitor := &platform.Monitor{}
	config.Wrap(monitor.AllowMissing)

	var objects *shared.Objects
	all := []injection.ControllerConstructor{campaign.NewController}
	for _, construct := range controllers {
		all = append(all, func(ctx context.Context, _ configmap.Watcher) *controller.Impl {
			if objects == nil { // Only a constructor is given the context that has the informers.
				monitor.Follow(ctx, kubeclient.Get(ctx))
				objects = shared.New(ctx, servingconfig.Start(ctx), defaults.Start(ctx, kubeclient.Get(ctx), system.Namespace(), base), monitor, election)
			}
			impl := construct(ctx, objects)
			election.Join(impl)
			return impl
		})
	}
	// With its HA on, sharedmain would hold an election for each controller.
	sharedmain.MainWithConfig(sharedmain.WithHADisabled(ctx), component, config, all...)
	campaign.Wait()
	objects.Closing.Wait()
	return nil
}

// leaseSettings returns a client for leases alone, and their timing.
func leaseSettings(ctx context.Context, config *rest.Config) (kubernetes.Interface, *leaderelection.Config, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // The elector paces itself.
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, nil, fmt.Errorf("making the lease client: %w", err)
	}
	data, err := readConfigMap(ctx, client, leaderelection.ConfigMapName())
	if err != nil {
		return nil, nil, err
	}
	timing, err := leader.Config(data)
	return client, timing, err
}

// readConfigMap returns the data of one of our own ConfigMaps, which need not exist.
func readConfigMap(ctx context.Context, client kubernetes.Interface, name string) (map[string]string, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	configMap, err := client.CoreV1().ConfigMaps(system.Namespace()).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	return configMap.Data, nil
}
