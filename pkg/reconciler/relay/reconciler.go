package relay

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/record"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"
	pkgreconciler "knative.dev/pkg/reconciler"

	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
	"github.com/headroom-autoscaler/headroom/pkg/version"
)

const (
	// passTimeout keeps a hung request from delaying the next pass for long.
	passTimeout = 15 * time.Second
	// recheck is the time between two looks at the report path.
	recheck = 2 * time.Second
)

type reconciler struct {
	pkgreconciler.LeaderAwareFuncs
	settings
	surveyor
	memory

	kube   kubernetes.Interface
	events record.EventRecorder
	now    func() time.Time
}

// path is the report path as one pass finds it.
type path struct {
	// service is Serving's autoscaler Service.
	service *corev1.Service
	pods    wiring.Pods
	// upstream is our Service, and kpa the stock autoscaler's Deployment. Either is nil if it could not be had.
	upstream *corev1.Service
	kpa      *appsv1.Deployment
}

func (r *reconciler) key() types.NamespacedName {
	return types.NamespacedName{Namespace: r.servingNamespace, Name: wiring.Relay}
}

// resume asks for a pass. All that an earlier leader knew is in the cluster.
func (r *reconciler) resume(bucket pkgreconciler.Bucket, enqueue func(pkgreconciler.Bucket, types.NamespacedName)) error {
	enqueue(bucket, r.key())
	return nil
}

// Reconcile makes one pass. KPA services work after each of its writes, so it
// may die, or lose its rights, between any two. It never acts on a failed read.
func (r *reconciler) Reconcile(ctx context.Context, key string) error {
	if !r.IsLeaderFor(r.key()) {
		return controller.NewSkipKey(key)
	}
	ctx, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()

	p, err := r.observe(ctx)
	if apierrors.IsNotFound(err) {
		logging.FromContext(ctx).Warnf("Service %s/%s does not exist. Is Knative Serving installed, and SERVING_NAMESPACE right?",
			r.servingNamespace, wiring.Autoscaler)
		return nil
	} else if err != nil {
		return err
	}

	// From here on no failure ends the pass, so that none can stand in the way of the rescue.
	var upstreamErr, kpaErr error
	p.kpa, kpaErr = r.readKPA(ctx)
	// A relay that is attached already must be looked after, whatever the version.
	if p.kpa != nil && version.ServingTooOld(p.kpa.Labels[version.Label]) && !wiring.Attached(p.service) {
		r.announce(ctx, p, corev1.EventTypeWarning, "ServingTooOld", version.ServingNeeded(p.kpa.Labels[version.Label])+", so the relay is not deployed.")
		return nil
	}
	p.upstream, upstreamErr = r.applyUpstreamService(ctx, p)
	stepErr := r.advance(ctx, p)
	deployErr := errors.Join(upstreamErr, kpaErr, r.applyRelay(ctx, p))
	if deployErr != nil {
		r.announce(ctx, p, corev1.EventTypeWarning, "RelayNotDeployed", deployErr.Error())
	}
	if err := errors.Join(stepErr, deployErr, r.markCondition(ctx, p.upstream)); err != nil || r.record.Settled() {
		return err
	}
	return controller.NewRequeueAfter(recheck)
}

func (r *reconciler) observe(ctx context.Context) (path, error) {
	service, err := r.kube.CoreV1().Services(r.servingNamespace).Get(ctx, wiring.Autoscaler, metav1.GetOptions{})
	if err != nil {
		return path{}, fmt.Errorf("reading Serving's autoscaler Service: %w", err)
	}
	pods, err := r.kube.CoreV1().Pods(r.servingNamespace).List(ctx, metav1.ListOptions{LabelSelector: wiring.PodSelector})
	if err != nil {
		return path{}, fmt.Errorf("listing the activators and relays: %w", err)
	}
	return path{service: service, pods: wiring.SortList(pods)}, nil
}

func (r *reconciler) readKPA(ctx context.Context) (*appsv1.Deployment, error) {
	kpa, err := r.kube.AppsV1().Deployments(r.servingNamespace).Get(ctx, wiring.Autoscaler, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading the stock autoscaler's Deployment: %w", err)
	}
	return kpa, nil
}
