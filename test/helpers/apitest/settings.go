package apitest

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/pkg/configmap"

	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/servingconfig"
)

// ServingDefaults is the settings of a Serving that nobody has configured.
func ServingDefaults(ctx context.Context) *servingconfig.Settings {
	return servingconfig.New(ctx, configmap.NewStaticWatcher(
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "config-autoscaler"}},
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "config-network"}},
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "config-deployment"}, Data: map[string]string{"queue-sidecar-image": "queue"}},
	))
}
