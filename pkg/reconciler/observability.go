package reconciler

import (
	"context"
	"fmt"
	"log"
	"maps"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/observability"
	observabilitymap "knative.dev/pkg/observability/configmap"
	"knative.dev/pkg/observability/metrics"
	k8smetrics "knative.dev/pkg/observability/metrics/k8s"
	"knative.dev/pkg/system"
)

const workqueueMetricsKey = "workqueue-metrics"

// observabilitySettings is config-observability.
type observabilitySettings struct {
	knative *observability.Config
	// workqueueMetrics costs a ticker for each controller, which is two fifths of an idle process's CPU.
	workqueueMetrics bool
}

// withObservability reads config-observability with Prometheus as the default.
// Were that default in the manifest, each upgrade would undo the user's choice.
// Settings that cannot be read do not stop the controller: nothing would scale.
func withObservability(ctx context.Context, client kubernetes.Interface) context.Context {
	reading, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	settings, _ := parseObservability(nil) // The defaults are valid.
	configMap, err := client.CoreV1().ConfigMaps(system.Namespace()).Get(reading, observabilitymap.Name(), metav1.GetOptions{})
	if err == nil {
		var chosen observabilitySettings
		if chosen, err = parseObservability(configMap.Data); err == nil {
			settings = chosen
		}
	}
	if err != nil && !apierrors.IsNotFound(err) {
		log.Printf("Could not read %s, so its defaults apply: %v", observabilitymap.Name(), err)
	}
	if !settings.workqueueMetrics {
		// Only the first call counts, so sharedmain's does not.
		controller.SetMetricsProvider(k8smetrics.NewNoopWorkqueueMetricsProvider())
	}
	return observability.WithConfig(ctx, settings.knative)
}

func parseObservability(data map[string]string) (s observabilitySettings, err error) {
	merged := map[string]string{"metrics-protocol": metrics.ProtocolPrometheus, workqueueMetricsKey: "disabled"}
	maps.Copy(merged, data)
	switch value := merged[workqueueMetricsKey]; strings.ToLower(strings.TrimSpace(value)) {
	case "enabled":
		s.workqueueMetrics = true
	case "disabled":
	default:
		return s, fmt.Errorf("%s is %q: write enabled or disabled", workqueueMetricsKey, value)
	}
	s.knative, err = observability.NewFromMap(merged)
	return s, err
}
