package attach

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
)

// FieldManager is the name under which Headroom writes in Serving's namespace.
const FieldManager = "headroom"

// Attached says whether Serving's autoscaler Service leads to the relay.
func Attached(service *corev1.Service) bool {
	return service.Spec.Selector[AppLabel] == Relay
}

// Point makes Serving's autoscaler Service lead to the pods of app, which is
// Relay or Autoscaler. It fails if the Service has changed since it was read.
//
// Only the value of a key that Serving's manifest has is changed. Applying that
// manifest therefore gives back the stock selector, never one that matches nothing.
func Point(ctx context.Context, kube kubernetes.Interface, service *corev1.Service, app string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"spec":{"selector":{%q:%q}}}`, service.ResourceVersion, AppLabel, app)
	_, err := kube.CoreV1().Services(service.Namespace).Patch(ctx, service.Name, types.MergePatchType, patch,
		metav1.PatchOptions{FieldManager: FieldManager})
	if err != nil {
		return fmt.Errorf("pointing Service %s/%s at %s=%s: %w", service.Namespace, service.Name, AppLabel, app, err)
	}
	return nil
}
