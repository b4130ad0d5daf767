package attach

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"

	"github.com/headroom-autoscaler/headroom/pkg/internal/podstate"
)

const undoPoll = 250 * time.Millisecond

// Undo gives the activators back to the stock autoscaler and deletes the
// relay's objects from Serving's namespace. Headroom's controllers must be gone
// first, or they will put it all back.
//
// It tells progress of each step before taking it. KPA services work after
// every step, so it can be interrupted and run again. ctx bounds its waiting.
func Undo(ctx context.Context, kube kubernetes.Interface, namespace string, progress func(step string)) error {
	u := undoer{kube: kube, namespace: namespace}
	for _, step := range []struct {
		name string
		take func(context.Context) error
	}{
		{"point Service " + Autoscaler + " at a ready stock autoscaler", u.restore},
		{"wait for its endpoints to leave the relay", u.awaitEndpoints},
		{"delete the relay and wait for it to hand its activators over", u.deleteRelay},
		{"delete the relay's Service, disruption budget and network policies", u.deleteRest},
	} {
		progress(step.name)
		if err := step.take(ctx); err != nil {
			return fmt.Errorf("could not %s: %w", step.name, err)
		}
	}
	return nil
}

type undoer struct {
	kube      kubernetes.Interface
	namespace string
}

func (u undoer) restore(ctx context.Context) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		service, err := u.kube.CoreV1().Services(u.namespace).Get(ctx, Autoscaler, metav1.GetOptions{})
		if err != nil || !Attached(service) {
			return ignoreNotFound(err)
		}
		// While the stock autoscaler is down, the relay is what keeps the activators ready.
		if err := u.awaitPods(ctx, Autoscaler, func(pods []corev1.Pod) bool {
			return slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return podstate.Ready(&pod) })
		}); err != nil {
			return err
		}
		return Point(ctx, u.kube, service, Autoscaler)
	})
}

func (u undoer) awaitEndpoints(ctx context.Context) error {
	isRelay := func(e discoveryv1.Endpoint) bool {
		return e.TargetRef != nil && strings.HasPrefix(e.TargetRef.Name, Relay+"-")
	}
	return wait.PollUntilContextCancel(ctx, undoPoll, true, func(ctx context.Context) (bool, error) {
		list, err := u.kube.DiscoveryV1().EndpointSlices(u.namespace).List(ctx,
			metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + Autoscaler})
		return err == nil && !slices.ContainsFunc(list.Items, func(slice discoveryv1.EndpointSlice) bool {
			return slices.ContainsFunc(slice.Endpoints, isRelay)
		}), err
	})
}

func (u undoer) deleteRelay(ctx context.Context) error {
	if err := u.kube.AppsV1().Deployments(u.namespace).Delete(ctx, Relay, metav1.DeleteOptions{}); ignoreNotFound(err) != nil {
		return err
	}
	return u.awaitPods(ctx, Relay, func(pods []corev1.Pod) bool { return len(pods) == 0 })
}

func (u undoer) deleteRest(ctx context.Context) error {
	policies := u.kube.NetworkingV1().NetworkPolicies(u.namespace)
	for _, object := range []struct {
		name   string
		remove func(context.Context, string, metav1.DeleteOptions) error
	}{
		{Stock, u.kube.CoreV1().Services(u.namespace).Delete},
		{Relay, u.kube.PolicyV1().PodDisruptionBudgets(u.namespace).Delete},
		{Relay, policies.Delete},
		{Stock, policies.Delete},
	} {
		if err := object.remove(ctx, object.name, metav1.DeleteOptions{}); ignoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

func (u undoer) awaitPods(ctx context.Context, app string, done func([]corev1.Pod) bool) error {
	return wait.PollUntilContextCancel(ctx, undoPoll, true, func(ctx context.Context) (bool, error) {
		pods, err := u.kube.CoreV1().Pods(u.namespace).List(ctx, metav1.ListOptions{LabelSelector: AppLabel + "=" + app})
		return err == nil && done(pods.Items), err
	})
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
