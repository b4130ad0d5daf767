package relay

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	appsapply "k8s.io/client-go/applyconfigurations/apps/v1"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
)

// declaredPod returns what the user has declared of the relay's pods. That is a PodTemplate,
// because tools that rewrite images find one there, and not in an environment variable.
func (r *reconciler) declaredPod(ctx context.Context) (declared corev1.PodTemplateSpec, image string, err error) {
	template, err := r.kube.CoreV1().PodTemplates(r.servingNamespace).Get(ctx, wiring.Relay, metav1.GetOptions{})
	if apierrors.IsNotFound(err) && r.image != "" {
		return declared, r.image, nil
	} else if err != nil {
		return declared, "", fmt.Errorf("reading the relay's PodTemplate: %w", err)
	}
	image = cmp.Or(r.image, template.Template.Spec.Containers[0].Image) // The API server requires a container.
	if strings.HasPrefix(image, "ko://") {
		return declared, "", fmt.Errorf("PodTemplate %s has the image %q: it must name a built one, as `ko apply` makes it do", wiring.Relay, image)
	}
	return template.Template, image, nil
}

// inherited is what the relay takes from the stock autoscaler: where one may run, so may the other.
// A field that somebody has set on the relay's Deployment stays theirs.
func inherited(kpa, relay *appsv1.Deployment) (corev1.PodSpec, error) {
	from := kpa.Spec.Template.Spec
	if relay == nil {
		return from, nil
	}
	applied, err := appsapply.ExtractDeployment(relay, wiring.FieldManager)
	if err != nil {
		return from, fmt.Errorf("finding the relay's own fields: %w", err)
	}
	have, ours := relay.Spec.Template.Spec, coreapply.PodSpec()
	if applied.Spec != nil && applied.Spec.Template != nil && applied.Spec.Template.Spec != nil {
		ours = applied.Spec.Template.Spec
	}
	if len(have.NodeSelector) > len(ours.NodeSelector) {
		from.NodeSelector = nil
	}
	if len(have.Tolerations) > len(ours.Tolerations) {
		from.Tolerations = nil
	}
	if have.PriorityClassName != "" && ours.PriorityClassName == nil {
		from.PriorityClassName = ""
	}
	if nodeAffinity(have) != nil && (ours.Affinity == nil || ours.Affinity.NodeAffinity == nil) {
		from.Affinity = nil
	}
	return from, nil
}

// place gives the relay's pods what is declared and, for each field that is not, what is inherited.
func place(pod *corev1.PodTemplateSpec, declared corev1.PodTemplateSpec, inherited corev1.PodSpec) {
	labels := map[string]string{}
	maps.Copy(labels, declared.Labels)
	maps.Copy(labels, pod.Labels)
	pod.Labels, pod.Annotations = labels, declared.Annotations

	spec, want := &pod.Spec, declared.Spec
	spec.NodeSelector, spec.Tolerations = want.NodeSelector, want.Tolerations
	if len(spec.NodeSelector) == 0 {
		spec.NodeSelector = inherited.NodeSelector
	}
	if len(spec.Tolerations) == 0 {
		spec.Tolerations = inherited.Tolerations
	}
	spec.PriorityClassName = cmp.Or(want.PriorityClassName, inherited.PriorityClassName)
	spec.TopologySpreadConstraints = want.TopologySpreadConstraints
	spec.Affinity.NodeAffinity = cmp.Or(nodeAffinity(want), nodeAffinity(inherited))
	if want.Affinity != nil {
		spec.Affinity.PodAffinity = want.Affinity.PodAffinity
		spec.Affinity.PodAntiAffinity = cmp.Or(want.Affinity.PodAntiAffinity, spec.Affinity.PodAntiAffinity)
	}
	for _, secret := range slices.Concat(want.ImagePullSecrets, inherited.ImagePullSecrets) {
		if !slices.Contains(spec.ImagePullSecrets, secret) {
			spec.ImagePullSecrets = append(spec.ImagePullSecrets, secret)
		}
	}
}

func nodeAffinity(pod corev1.PodSpec) *corev1.NodeAffinity {
	if pod.Affinity == nil {
		return nil
	}
	return pod.Affinity.NodeAffinity
}
