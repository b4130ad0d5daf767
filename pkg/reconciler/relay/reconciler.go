package relay

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/record"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"
	pkgreconciler "knative.dev/pkg/reconciler"

	"github.com/headroom-autoscaler/headroom/pkg/internal/attach"
	"github.com/headroom-autoscaler/headroom/pkg/internal/podstate"
)

// passTimeout keeps a hung request from delaying the next pass for long.
const passTimeout = 15 * time.Second

type reconciler struct {
	pkgreconciler.LeaderAwareFuncs
	settings

	kube   kubernetes.Interface
	events record.EventRecorder
	now    func() time.Time
	// switches slows a fight with another owner of the selector.
	switches *rate.Limiter
	// askRelay returns the addresses of the activator connections that a relay holds.
	askRelay func(context.Context, *corev1.Pod) ([]netip.Addr, error)
}

// path is the report path as one pass finds it.
type path struct {
	// service is Serving's autoscaler Service.
	service *corev1.Service
	pods    attach.Pods
}

// selector is the Service's selector with app in it. Any other key stays.
func (p path) selector(app string) map[string]string {
	selector := map[string]string{}
	maps.Copy(selector, p.service.Spec.Selector)
	selector[attach.AppLabel] = app
	return selector
}

// readyRelays are the pods that the Service has, or would have, as endpoints when attached.
func (p path) readyRelays() []*corev1.Pod {
	selector := labels.SelectorFromSet(p.selector(attach.Relay))
	return slices.DeleteFunc(slices.Clone(p.pods.Relays), func(pod *corev1.Pod) bool {
		return !podstate.Ready(pod) || !selector.Matches(labels.Set(pod.Labels))
	})
}

func (r *reconciler) key() types.NamespacedName {
	return types.NamespacedName{Namespace: r.servingNamespace, Name: attach.Relay}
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
			r.servingNamespace, attach.Autoscaler)
		return nil
	} else if err != nil {
		return err
	}
	// The rescue comes first, so that no other failure can stand in its way.
	if attach.Attached(p.service) && len(p.readyRelays()) == 0 && r.manageSelector {
		return r.restore(ctx, p, "No relay is ready")
	}
	stock, err := r.applyStockService(ctx, p)
	if err != nil {
		return errors.Join(err, r.applyRelay(ctx, p))
	}
	if err := r.applyRelay(ctx, p); err != nil {
		r.announce(ctx, p, corev1.EventTypeWarning, "RelayNotDeployed", err.Error())
		return err
	}
	return r.advance(ctx, p, readAttachment(stock))
}

func (r *reconciler) observe(ctx context.Context) (path, error) {
	service, err := r.kube.CoreV1().Services(r.servingNamespace).Get(ctx, attach.Autoscaler, metav1.GetOptions{})
	if err != nil {
		return path{}, fmt.Errorf("reading Serving's autoscaler Service: %w", err)
	}
	list, err := r.kube.CoreV1().Pods(r.servingNamespace).List(ctx, metav1.ListOptions{LabelSelector: attach.PodSelector})
	if err != nil {
		return path{}, fmt.Errorf("listing the activators and relays: %w", err)
	}
	pods := make([]*corev1.Pod, len(list.Items))
	for i := range list.Items {
		pods[i] = &list.Items[i]
	}
	return path{service: service, pods: attach.Sort(pods)}, nil
}

// announce logs a message and puts it on Serving's Service as an event.
func (r *reconciler) announce(ctx context.Context, p path, kind, reason, message string) {
	if logger := logging.FromContext(ctx); kind == corev1.EventTypeWarning {
		logger.Warn(message)
	} else {
		logger.Info(message)
	}
	r.events.Event(p.service, kind, reason, message)
}
