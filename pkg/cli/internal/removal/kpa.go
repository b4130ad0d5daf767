package removal

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	asconfig "knative.dev/serving/pkg/autoscaler/config"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/handover"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/source/podstate"
)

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

func (r *Remover) kpaDeployment(ctx context.Context) (*appsv1.Deployment, error) {
	return r.Kube.AppsV1().Deployments(r.ServingNamespace).Get(ctx, wiring.Autoscaler, metav1.GetOptions{})
}

func (r *Remover) findRestartMark(ctx context.Context) ([]string, error) {
	d, err := r.kpaDeployment(ctx)
	if err != nil || r.NoRestart || d.Spec.Template.Annotations[wiring.RestartKey] == "" {
		return nil, err
	}
	return []string{fmt.Sprintf("Deployment %s/%s: the KPA pauses briefly, and forgets its scale-down delays (--no-restart skips this)", d.Namespace, d.Name)}, nil
}

// removeRestartMark comes early, while the relay keeps the activators ready through the restart.
func (r *Remover) removeRestartMark(ctx context.Context) error {
	patch := fmt.Appendf(nil, `{"spec":{"template":{"metadata":{"annotations":{%q:null}}}}}`, wiring.RestartKey)
	if _, err := r.Kube.AppsV1().Deployments(r.ServingNamespace).Patch(ctx, wiring.Autoscaler, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
		return err
	}
	return r.awaitKPA(ctx)
}

// awaitKPA waits until the stock autoscaler has rolled out, and can be given Revisions.
func (r *Remover) awaitKPA(ctx context.Context) error {
	return r.await(ctx, "the stock autoscaler to be ready and to hold its lease", func(ctx context.Context) (bool, error) {
		d, err := r.kpaDeployment(ctx)
		if err != nil {
			return false, err
		}
		if s := &d.Status; s.ObservedGeneration < d.Generation || s.UpdatedReplicas != s.Replicas || s.ReadyReplicas == 0 {
			return false, nil
		}
		return r.kpaLeads(ctx)
	})
}

// kpaLeads reports whether a ready pod of the stock autoscaler holds a lease.
// A new one is ready long before it has one, and scales nothing until then.
func (r *Remover) kpaLeads(ctx context.Context) (bool, error) {
	pods, err := r.Kube.CoreV1().Pods(r.ServingNamespace).List(ctx, metav1.ListOptions{LabelSelector: wiring.AppLabel + "=" + wiring.Autoscaler})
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
