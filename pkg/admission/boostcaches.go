package admission

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/informers"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/system"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	servingscheme "knative.dev/serving/pkg/client/clientset/versioned/scheme"
	servinginformers "knative.dev/serving/pkg/client/informers/externalversions"
	servingclient "knative.dev/serving/pkg/client/injection/client"
	"knative.dev/serving/pkg/deployment"

	"github.com/headroom-autoscaler/headroom/pkg/admission/boost"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
)

// NewBooster returns the webhook that raises the CPU of starting pods.
func (s *Shared) NewBooster(ctx context.Context, _ configmap.Watcher) *controller.Impl {
	kube := kubeclient.Get(ctx)
	core := informers.NewSharedInformerFactory(kube, 0).Core().V1()
	revisions := servinginformers.NewSharedInformerFactoryWithOptions(servingclient.Get(ctx), 0,
		servinginformers.WithTransform(slimRevision)).Serving().V1().Revisions()
	settings := named(ctx, system.Namespace(), boost.ConfigName).Core().V1().ConfigMaps()
	run(ctx, revisions.Informer(), core.LimitRanges().Informer(), core.ResourceQuotas().Informer(), settings.Informer())

	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: kube.CoreV1().Events("")})
	deployments := watchServing(ctx, deployment.ConfigName, &deployment.Config{ProgressDeadline: deployment.ProgressDeadlineDefault}, deployment.NewConfigFromMap)
	configMaps := settings.Lister().ConfigMaps(system.Namespace())

	b := &booster{
		revisions:   revisions.Lister(),
		limitRanges: core.LimitRanges().Lister(),
		quotas:      core.ResourceQuotas().Lister(),
		recorder:    broadcaster.NewRecorder(servingscheme.Scheme, corev1.EventSource{Component: "headroom-webhook"}),

		ownNamespaces:    [2]string{wiring.ServingNamespace(), system.Namespace()},
		defaults:         s.defaults(ctx).Of,
		progressDeadline: func() time.Duration { return deployments().ProgressDeadline },
		canResize:        watchResize(ctx, kube.Discovery()),
		config: func() (boost.Config, error) {
			configMap, err := configMaps.Get(boost.ConfigName)
			if apierrors.IsNotFound(err) {
				return boost.Config{}, nil
			} else if err != nil {
				return boost.Config{}, err
			}
			return boost.ParseConfig(configMap.Data)
		},
	}
	r := &registration{name: "boost.webhook.scaling.headroom.dev", path: "/boost", admit: b.admit}
	r.trust = trusting(kube.AdmissionregistrationV1().MutatingWebhookConfigurations(), r.name, mutatingWebhooks)
	return r.start(ctx, named(ctx, "", r.name).Admissionregistration().V1().MutatingWebhookConfigurations().Informer())
}

// slimRevision keeps the cache small: of a spec, only the containers' names are read.
func slimRevision(object any) (any, error) {
	if revision, ok := object.(*servingv1.Revision); ok {
		containers := make([]corev1.Container, len(revision.Spec.Containers))
		for i, c := range revision.Spec.Containers {
			containers[i].Name = c.Name
		}
		revision.Spec = servingv1.RevisionSpec{PodSpec: corev1.PodSpec{Containers: containers}}
		revision.ManagedFields, revision.Labels, revision.OwnerReferences = nil, nil, nil
	}
	return object, nil
}

// watchResize follows whether the API server offers pods/resize, which an
// upgrade of the cluster can change. It returns once it first knows.
func watchResize(ctx context.Context, server discovery.ServerResourcesInterface) func() bool {
	logger := logging.FromContext(ctx)
	var offered atomic.Bool
	discover := func(context.Context) (known bool, _ error) {
		list, err := server.ServerResourcesForGroupVersion("v1")
		if err != nil {
			logger.Warnw("Cannot tell whether pods can be resized", "error", err)
			return false, nil
		}
		offered.Store(boost.CanResize(list))
		return true, nil
	}
	if err := wait.PollUntilContextCancel(ctx, time.Second, true, discover); !errors.Is(err, context.Canceled) && !offered.Load() {
		logger.Warn("This cluster cannot resize pods in place, so no pod will be boosted")
	}
	go wait.UntilWithContext(ctx, func(ctx context.Context) { _, _ = discover(ctx) }, 10*time.Minute)
	return offered.Load
}
