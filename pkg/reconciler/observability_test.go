package reconciler

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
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
	want, err := observabilityConfig(example)
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := observabilityConfig(configMap.Data); !cmp.Equal(want, got) {
		t.Error(cmp.Diff(want, got))
	}
}
