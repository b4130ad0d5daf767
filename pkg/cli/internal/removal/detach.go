package removal

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/handover"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
	"github.com/headroom-autoscaler/headroom/pkg/source/podstate"
)

const detachPoll = 250 * time.Millisecond

// detach gives the activators back to the stock autoscaler and deletes the
// relay's objects from Serving's namespace. Headroom's controllers must be gone
// first, or they will put it all back.
//
// KPA services work after every step,
// so it can be interrupted and run again. ctx bounds its waiting.
func detach(ctx context.Context, kube kubernetes.Interface, namespace string) error {
	d := detacher{kube: kube, namespace: namespace}
	for _, step := range []struct {
		name string
		take func(context.Context) error
	}{
		{"point Service " + wiring.Autoscaler + " at a ready stock autoscaler", d.restore},
		{"wait for its endpoints to leave the relay", d.awaitEndpoints},
		{"delete the relay and wait for it to hand its activators over", d.deleteRelay},
		{"delete the relay's Service, disruption budget and network policies", d.deleteRest},
	} {
		if err := step.take(ctx); err != nil {
			return fmt.Errorf("could not %s: %w", step.name, err)
		}
	}
	return nil
}

type detacher struct {
	kube      kubernetes.Interface
	namespace string
}

func (d detacher) restore(ctx context.Context) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		service, err := d.kube.CoreV1().Services(d.namespace).Get(ctx, wiring.Autoscaler, metav1.GetOptions{})
		if err != nil || !wiring.Attached(service) {
			return handover.IgnoreNotFound(err)
		}
		// While the stock autoscaler is down, the relay is what keeps the activators ready.
		if err := d.awaitPods(ctx, wiring.Autoscaler, func(pods []corev1.Pod) bool {
			return slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return podstate.Ready(&pod) })
		}); err != nil {
			return err
		}
		_, err = d.kube.CoreV1().Services(d.namespace).Patch(ctx, service.Name, types.MergePatchType,
			wiring.SelectorPatch(service, wiring.Autoscaler), metav1.PatchOptions{FieldManager: wiring.FieldManager})
		return err
	})
}

func (d detacher) awaitEndpoints(ctx context.Context) error {
	isRelay := func(e discoveryv1.Endpoint) bool {
		return e.TargetRef != nil && strings.HasPrefix(e.TargetRef.Name, wiring.Relay+"-")
	}
	return wait.PollUntilContextCancel(ctx, detachPoll, true, func(ctx context.Context) (bool, error) {
		list, err := d.kube.DiscoveryV1().EndpointSlices(d.namespace).List(ctx,
			metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + wiring.Autoscaler})
		return err == nil && !slices.ContainsFunc(list.Items, func(slice discoveryv1.EndpointSlice) bool {
			return slices.ContainsFunc(slice.Endpoints, isRelay)
		}), err
	})
}

func (d detacher) deleteRelay(ctx context.Context) error {
	if err := d.kube.AppsV1().Deployments(d.namespace).Delete(ctx, wiring.Relay, metav1.DeleteOptions{}); handover.IgnoreNotFound(err) != nil {
		return err
	}
	return d.awaitPods(ctx, wiring.Relay, func(pods []corev1.Pod) bool { return len(pods) == 0 })
}

func (d detacher) deleteRest(ctx context.Context) error {
	policies := d.kube.NetworkingV1().NetworkPolicies(d.namespace)
	for _, object := range []struct {
		name   string
		remove func(context.Context, string, metav1.DeleteOptions) error
	}{
		{wiring.Upstream, d.kube.CoreV1().Services(d.namespace).Delete},
		{wiring.Relay, d.kube.PolicyV1().PodDisruptionBudgets(d.namespace).Delete},
		{wiring.Relay, policies.Delete},
		{wiring.Upstream, policies.Delete},
	} {
		if err := object.remove(ctx, object.name, metav1.DeleteOptions{}); handover.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

func (d detacher) awaitPods(ctx context.Context, app string, done func([]corev1.Pod) bool) error {
	return wait.PollUntilContextCancel(ctx, detachPoll, true, func(ctx context.Context) (bool, error) {
		pods, err := d.kube.CoreV1().Pods(d.namespace).List(ctx, metav1.ListOptions{LabelSelector: wiring.AppLabel + "=" + app})
		return err == nil && done(pods.Items), err
	})
}
