package leader

import (
	"fmt"
	"maps"

	"knative.dev/pkg/leaderelection"
)

// defaults make a standby take over within 13.1 s of a crash, and 1.6 s of a clean
// stop. Knative's own lease lasts a minute, in which nothing would wake.
var defaults = map[string]string{"lease-duration": "10s", "renew-deadline": "7s", "retry-period": "700ms"}

// Config reads a leader-election ConfigMap's data over our defaults.
func Config(data map[string]string) (*leaderelection.Config, error) {
	merged := maps.Clone(defaults)
	maps.Copy(merged, data)
	config, err := leaderelection.NewConfigFromMap(merged)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", leaderelection.ConfigMapName(), err)
	}
	return config, nil
}
