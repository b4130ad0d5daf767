package reconciler

import (
	"bytes"
	"os"
	"runtime"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
	"k8s.io/client-go/kubernetes/fake"
	"knative.dev/pkg/controller"
	k8smetrics "knative.dev/pkg/observability/metrics/k8s"
	"knative.dev/pkg/system"
)

func TestTheObservabilityExampleIsTheDefaults(t *testing.T) {
	manifest, err := os.ReadFile("../../config/400-config-observability.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var configMap struct{ Data map[string]string }
	var example map[string]string
	if err := yaml.Unmarshal(manifest, &configMap); err != nil {
		t.Fatal(err)
	}
	if err := yaml.Unmarshal([]byte(configMap.Data["_example"]), &example); err != nil || len(example) == 0 {
		t.Fatal("no example: ", err)
	}
	want, err := parseObservability(example)
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := parseObservability(configMap.Data); !cmp.Equal(want.knative, got.knative) || want.workqueueMetrics != got.workqueueMetrics {
		t.Errorf("the example gives %+v, and the defaults %+v: %s", want, got, cmp.Diff(want.knative, got.knative))
	}
}

func TestWorkqueueMetricsAreAChoice(t *testing.T) {
	for value, want := range map[string]bool{"enabled": true, "Enabled": true, "disabled": false} {
		if got, err := parseObservability(map[string]string{workqueueMetricsKey: value}); err != nil || got.workqueueMetrics != want {
			t.Errorf("%q gives %v, %v", value, got.workqueueMetrics, err)
		}
	}
	if _, err := parseObservability(map[string]string{workqueueMetricsKey: "yes"}); err == nil {
		t.Error("yes is accepted")
	}
}

func TestByDefaultAControllersQueueHasNoTicker(t *testing.T) {
	t.Setenv(system.NamespaceEnvKey, "headroom-system")
	withObservability(t.Context(), fake.NewClientset())
	provider, err := k8smetrics.NewWorkqueueMetricsProvider()
	if err != nil {
		t.Fatal(err)
	}
	controller.SetMetricsProvider(provider) // As sharedmain does.

	synctest.Test(t, func(t *testing.T) {
		defer controller.NewContext(t.Context(), nil, controller.ControllerOptions{WorkQueueName: "test"}).WorkQueue().ShutDown()
		synctest.Wait()
		stacks := make([]byte, 1<<20)
		if stacks = stacks[:runtime.Stack(stacks, true)]; bytes.Contains(stacks, []byte("controller.createMetrics")) {
			t.Errorf("there is a goroutine for its metrics:\n%s", stacks)
		}
	})
}
