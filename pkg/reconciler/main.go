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
	"knative.dev/pkg/logging"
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
	ctx, err := withElection(ctx, config)
	if err != nil {
		return err
	}
	ctx = filteredfactory.WithSelectors(ctx, serving.RevisionUID)

	election := leader.From(ctx)
	all := []injection.ControllerConstructor{func(ctx context.Context, _ configmap.Watcher) *controller.Impl {
		return controller.NewContext(ctx, election, controller.ControllerOptions{
			WorkQueueName: "controller", Logger: logging.FromContext(ctx), Concurrency: 1,
		})
	}}
	for _, construct := range controllers {
		all = append(all, func(ctx context.Context, watcher configmap.Watcher) *controller.Impl {
			impl := construct(ctx, watcher)
			election.Join(impl)
			return impl
		})
	}
	// The context has its elector already, which is all that sharedmain would add.
	sharedmain.MainWithConfig(sharedmain.WithHADisabled(ctx), component, config, all...)
	return nil
}

func withElection(ctx context.Context, config *rest.Config) (context.Context, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // The elector paces itself.
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("making the lease client: %w", err)
	}
	reading, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	settings, err := client.CoreV1().ConfigMaps(system.Namespace()).Get(reading, leaderelection.ConfigMapName(), metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("reading %s: %w", leaderelection.ConfigMapName(), err)
	}
	timing, err := leader.Config(settings.Data)
	if err != nil {
		return nil, err
	}
	election := leader.New(timing.RenewDeadline)
	ctx = leaderelection.WithConfig(leader.With(ctx, election), timing)
	return leaderelection.WithStandardLeaderElectorBuilder(ctx, election.Client(client), timing.GetComponentConfig(component)), nil
}
