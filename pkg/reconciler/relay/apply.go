package relay

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
)

// digestKey records what was last applied, which shows when a release has dropped a field.
const digestKey = "scaling.headroom.dev/digest"

// client is the part of a typed client that apply needs.
type client[T metav1.Object] interface {
	Get(ctx context.Context, name string, options metav1.GetOptions) (T, error)
	Patch(ctx context.Context, name string, kind types.PatchType, data []byte, options metav1.PatchOptions, subresources ...string) (T, error)
}

// apply creates or repairs an object, and writes nothing if it is intact.
// Server-side apply keeps what others have added, such as tolerations, and
// lets RBAC limit even creation to one name.
func apply[T metav1.Object](ctx context.Context, c client[T], want T, intact func(have T) bool) (T, error) {
	body, err := json.Marshal(want)
	if err != nil {
		return want, err
	}
	sum := sha256.Sum256(body)
	digest := hex.EncodeToString(sum[:8])

	have, err := c.Get(ctx, want.GetName(), metav1.GetOptions{})
	if err == nil && have.GetAnnotations()[digestKey] == digest && intact(have) {
		return have, nil
	} else if err != nil && !apierrors.IsNotFound(err) {
		return have, fmt.Errorf("reading %s: %w", want.GetName(), err)
	}
	want.SetAnnotations(map[string]string{digestKey: digest})
	if body, err = json.Marshal(want); err != nil {
		return want, err
	}
	have, err = c.Patch(ctx, want.GetName(), types.ApplyPatchType, body, metav1.PatchOptions{FieldManager: wiring.FieldManager, Force: ptr.To(true)})
	if err != nil {
		return have, fmt.Errorf("applying %s: %w", want.GetName(), err)
	}
	return have, nil
}

func (r *reconciler) applyUpstreamService(ctx context.Context, p path) (*corev1.Service, error) {
	want := r.upstreamService(wiring.SelectorFor(p.service, wiring.Autoscaler))
	have, err := apply(ctx, r.kube.CoreV1().Services(r.servingNamespace), want, func(have *corev1.Service) bool {
		return maps.Equal(want.Spec.Selector, have.Spec.Selector) && equality.Semantic.DeepDerivative(want.Spec.Ports, have.Spec.Ports)
	})
	if err != nil {
		return nil, err
	}
	return have, nil
}

// applyRelay goes on after a failure, so that one refused object does not hold up the others.
func (r *reconciler) applyRelay(ctx context.Context, p path) error {
	policiesErr := errors.Join(r.applyPolicy(ctx, r.relayPolicy()), r.applyPolicy(ctx, r.upstreamPolicy()))
	deploymentErr := r.applyDeployment(ctx, p)

	budget := r.disruptionBudget()
	_, budgetErr := apply(ctx, r.kube.PolicyV1().PodDisruptionBudgets(r.servingNamespace), budget, func(have *policyv1.PodDisruptionBudget) bool {
		return equality.Semantic.DeepDerivative(budget.Spec, have.Spec)
	})
	return errors.Join(policiesErr, deploymentErr, budgetErr)
}

// applyDeployment leaves the relay as it is unless it knows both its image and its placement.
func (r *reconciler) applyDeployment(ctx context.Context, p path) error {
	declared, image, err := r.declaredPod(ctx)
	if err != nil || p.kpa == nil {
		return err
	}
	deployments := r.kube.AppsV1().Deployments(r.servingNamespace)
	present, err := deployments.Get(ctx, wiring.Relay, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		present = nil
	} else if err != nil {
		return fmt.Errorf("reading %s: %w", wiring.Relay, err)
	}
	placement, err := inherited(p.kpa, present)
	if err != nil {
		return err
	}
	want := r.deployment(wiring.SelectorFor(p.service, wiring.Relay), image)
	place(&want.Spec.Template, declared, placement)
	_, err = apply(ctx, deployments, want, func(have *appsv1.Deployment) bool {
		return equality.Semantic.DeepDerivative(want.Spec, have.Spec)
	})
	return err
}

func (r *reconciler) applyPolicy(ctx context.Context, want *networkingv1.NetworkPolicy) error {
	policies := r.kube.NetworkingV1().NetworkPolicies(r.servingNamespace)
	if r.networkPolicies {
		_, err := apply(ctx, policies, want, func(have *networkingv1.NetworkPolicy) bool {
			return equality.Semantic.DeepEqual(want.Spec, have.Spec)
		})
		return err
	}
	_, err := policies.Get(ctx, want.Name, metav1.GetOptions{})
	if err == nil {
		err = policies.Delete(ctx, want.Name, metav1.DeleteOptions{})
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("removing NetworkPolicy %s: %w", want.Name, err)
	}
	return nil
}
