package reconciler

import (
	"context"
	"log"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"knative.dev/pkg/observability"
	observabilitymap "knative.dev/pkg/observability/configmap"
	"knative.dev/pkg/observability/metrics"
	"knative.dev/pkg/system"
)

// withObservability reads config-observability with Prometheus as the default.
// Were that default in the manifest, each upgrade would undo the user's choice.
// Settings that cannot be read do not stop the controller: nothing would scale.
func withObservability(ctx context.Context, client kubernetes.Interface) context.Context {
	reading, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	config, _ := observabilityConfig(nil) // The defaults are valid.
	settings, err := client.CoreV1().ConfigMaps(system.Namespace()).Get(reading, observabilitymap.Name(), metav1.GetOptions{})
	if err == nil {
		var chosen *observability.Config
		if chosen, err = observabilityConfig(settings.Data); err == nil {
			config = chosen
		}
	}
	if err != nil && !apierrors.IsNotFound(err) {
		log.Printf("Could not read %s, so its defaults apply: %v", observabilitymap.Name(), err)
	}
	return observability.WithConfig(ctx, config)
}

func observabilityConfig(data map[string]string) (*observability.Config, error) {
	merged := map[string]string{"metrics-protocol": metrics.ProtocolPrometheus}
	maps.Copy(merged, data)
	return observability.NewFromMap(merged)
}
