package removal

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	asconfig "knative.dev/serving/pkg/autoscaler/config"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/handover"
	"github.com/headroom-autoscaler/headroom/pkg/internal/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/internal/attach"
	"github.com/headroom-autoscaler/headroom/pkg/internal/podstate"
)

const poll = 250 * time.Millisecond

func (r *Remover) findDefaultClass(ctx context.Context) ([]string, error) {
	if class, err := r.DefaultClass(ctx, r.ServingNamespace); err != nil || class != annotation.Class {
		return nil, err
	}
	return []string{fmt.Sprintf("ConfigMap %s/%s: %s-", r.ServingNamespace, asconfig.ConfigName, handover.DefaultClassKey)}, nil
}

func (r *Remover) resetDefaultClass(ctx context.Context) error {
	patch := fmt.Appendf(nil, `{"data":{%q:null}}`, handover.DefaultClassKey)
	_, err := r.Kube.CoreV1().ConfigMaps(r.ServingNamespace).Patch(ctx, asconfig.ConfigName, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

func (r *Remover) stockAutoscaler(ctx context.Context) (*appsv1.Deployment, error) {
	return r.Kube.AppsV1().Deployments(r.ServingNamespace).Get(ctx, attach.Autoscaler, metav1.GetOptions{})
}

func (r *Remover) findRestartMark(ctx context.Context) ([]string, error) {
	d, err := r.stockAutoscaler(ctx)
	if err != nil || r.NoRestart || d.Spec.Template.Annotations[attach.RestartKey] == "" {
		return nil, err
	}
	return []string{fmt.Sprintf("Deployment %s/%s: the KPA pauses briefly, and forgets its scale-down delays (--no-restart skips this)", d.Namespace, d.Name)}, nil
}

// removeRestartMark comes early, while the relay keeps the activators ready through the restart.
func (r *Remover) removeRestartMark(ctx context.Context) error {
	patch := fmt.Appendf(nil, `{"spec":{"template":{"metadata":{"annotations":{%q:null}}}}}`, attach.RestartKey)
	if _, err := r.Kube.AppsV1().Deployments(r.ServingNamespace).Patch(ctx, attach.Autoscaler, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
		return err
	}
	return r.awaitStock(ctx)
}

// awaitStock waits until the stock autoscaler has rolled out, and can be given Revisions.
func (r *Remover) awaitStock(ctx context.Context) error {
	return r.await(ctx, "the stock autoscaler to be ready and to hold its lease", func(ctx context.Context) (bool, error) {
		d, err := r.stockAutoscaler(ctx)
		if err != nil {
			return false, err
		}
		if s := &d.Status; s.ObservedGeneration < d.Generation || s.UpdatedReplicas != s.Replicas || s.ReadyReplicas == 0 {
			return false, nil
		}
		return r.stockLeads(ctx)
	})
}

// stockLeads reports whether a ready pod of the stock autoscaler holds a lease.
// A new one is ready long before it has one, and scales nothing until then.
func (r *Remover) stockLeads(ctx context.Context) (bool, error) {
	pods, err := r.Kube.CoreV1().Pods(r.ServingNamespace).List(ctx, metav1.ListOptions{LabelSelector: attach.AppLabel + "=" + attach.Autoscaler})
	if err != nil {
		return false, err
	}
	leases, err := r.Kube.CoordinationV1().Leases(r.ServingNamespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return false, err
	}
	for i := range leases.Items {
		holder, _, _ := strings.Cut(ptr.Deref(leases.Items[i].Spec.HolderIdentity, ""), "_")
		if slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Name == holder && podstate.Ready(&pod) }) {
			return true, nil
		}
	}
	return false, nil
}

func (r *Remover) attached(ctx context.Context) (bool, error) {
	service, err := r.Kube.CoreV1().Services(r.ServingNamespace).Get(ctx, attach.Autoscaler, metav1.GetOptions{})
	if err != nil {
		return false, fmt.Errorf("looking for Knative Serving in namespace %s: %w", r.ServingNamespace, err)
	}
	return attach.Attached(service), nil
}

// checkSelectorIsOurs refuses to go on where something else would point the
// activators at the relay again after it has gone. That would take them all down.
func (r *Remover) checkSelectorIsOurs(ctx context.Context) error {
	if attached, err := r.attached(ctx); err != nil || !attached {
		return err
	}
	d, err := r.Kube.AppsV1().Deployments(r.SystemNamespace).Get(ctx, "headroom-controller", metav1.GetOptions{})
	if err != nil {
		return ignoreNotFound(err)
	}
	for i := range d.Spec.Template.Spec.Containers {
		for _, env := range d.Spec.Template.Spec.Containers[i].Env {
			if manage, err := strconv.ParseBool(env.Value); env.Name == attach.ManageSelectorEnv && err == nil && !manage {
				return fmt.Errorf("%s is false, so something else owns the selector of Service %s/%s. Set it back to %s=%s there, and run this again",
					env.Name, r.ServingNamespace, attach.Autoscaler, attach.AppLabel, attach.Autoscaler)
			}
		}
	}
	return nil
}

func (r *Remover) findRelay(ctx context.Context) ([]string, error) {
	attached, err := r.attached(ctx)
	if err != nil {
		return nil, err
	}
	items, err := r.deletion("", relayParts...).find(ctx)
	if attached {
		items = append([]string{fmt.Sprintf("Service %s/%s: selector %s=%s", r.ServingNamespace, attach.Autoscaler, attach.AppLabel, attach.Autoscaler)}, items...)
	}
	return items, err
}

func (r *Remover) removeRelay(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	if err := attach.Undo(ctx, r.Kube, r.ServingNamespace, func(string) {}); err != nil {
		return err
	}
	return r.deleteAll(ctx, relayParts...) // Our manifests add some that the controller does not know.
}

func (r *Remover) await(ctx context.Context, what string, done wait.ConditionWithContextFunc) error {
	if err := wait.PollUntilContextTimeout(ctx, poll, r.Timeout, true, done); err != nil {
		return fmt.Errorf("waiting for %s: %w", what, err)
	}
	return nil
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
