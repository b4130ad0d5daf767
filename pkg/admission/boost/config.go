package boost

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// ConfigName is the ConfigMap that holds a Config.
const ConfigName = "config-boost"

// Config is the operator's limits on every boost. The zero value is none.
type Config struct {
	Disabled bool
	// Max is the most that a container's request or limit is raised to; 0 is no cap.
	Max int64
	// SkipGuaranteed is for nodes with the static CPU manager, which cannot
	// resize a pod of the Guaranteed class.
	SkipGuaranteed bool
}

// ParseConfig reads the ConfigMap's data. An unknown key is an error, because
// it may be a misspelt cap.
func ParseConfig(data map[string]string) (Config, error) {
	var c Config
	for _, key := range slices.Sorted(maps.Keys(data)) {
		text := strings.TrimSpace(data[key])
		ok, form := true, `"true" or "false"`
		switch key {
		case "_example":
		case "enabled":
			var enabled bool
			enabled, ok = parseBool(text)
			c.Disabled = !enabled
		case "skip-guaranteed-pods":
			c.SkipGuaranteed, ok = parseBool(text)
		case "max-cpu":
			// In a quantity "M" is a million, which nobody means of CPUs.
			q, err := resource.ParseQuantity(strings.ToLower(text))
			c.Max, ok, form = milli(q), err == nil && q.Sign() >= 0, `"4" or "2500m", or "0" for no cap`
		default:
			return Config{}, fmt.Errorf("%s has the unknown key %.80q. Its keys are enabled, max-cpu and skip-guaranteed-pods", ConfigName, key)
		}
		if !ok {
			return Config{}, fmt.Errorf("%s has %s: %.80q. Write %s", ConfigName, key, text, form)
		}
	}
	return c, nil
}

func parseBool(text string) (value, ok bool) {
	value, err := strconv.ParseBool(strings.ToLower(text))
	return value, err == nil
}
