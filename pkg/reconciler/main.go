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
	filteredfactory "knative.dev/pkg/client/injection/kube/informers/factory/filtered"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/injection"
	"knative.dev/pkg/injection/sharedmain"
	"knative.dev/pkg/leaderelection"
	"knative.dev/pkg/system"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/leader"
)

const (
	component = "headroom"
	// defaultQPS is for each client. Scale writes and leases have clients of
	// their own, so status updates cannot starve them.
	defaultQPS = 200
	// startTimeout bounds the one read that comes before anything else.
	startTimeout = 30 * time.Second
)

// Run runs the controllers under one leader election until ctx ends.
func Run(ctx context.Context, config *rest.Config, controllers ...injection.ControllerConstructor) error {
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
	ctx = leaderelection.WithConfig(leader.With(ctx, election), timing)
	ctx = withObservability(ctx, client)
	ctx = filteredfactory.WithSelectors(ctx, serving.RevisionUID)

	all := []injection.ControllerConstructor{campaign.NewController}
	for _, construct := range controllers {
		all = append(all, func(ctx context.Context, watcher configmap.Watcher) *controller.Impl {
			impl := construct(ctx, watcher)
			election.Join(impl)
			return impl
		})
	}
	// With its HA on, sharedmain would hold an election for each controller.
	sharedmain.MainWithConfig(sharedmain.WithHADisabled(ctx), component, config, all...)
	campaign.Wait()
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
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	settings, err := client.CoreV1().ConfigMaps(system.Namespace()).Get(ctx, leaderelection.ConfigMapName(), metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, nil, fmt.Errorf("reading %s: %w", leaderelection.ConfigMapName(), err)
	}
	timing, err := leader.Config(settings.Data)
	return client, timing, err
}
