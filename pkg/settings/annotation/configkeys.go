package annotation

import (
	"fmt"
	"strings"
)

// configKeys are keys of Serving's config-autoscaler that people write as
// annotations, with the annotation that does the job, if one does.
var configKeys = []struct {
	name  string
	meant *key
}{
	{"stable-window", keyWindow},
	{"container-concurrency-target-default", keyTarget},
	{"container-concurrency-target-percentage", keyUtilization},
	{"requests-per-second-target-default", keyTarget},
	{"enable-scale-to-zero", keyMin},
	{"allow-zero-initial-scale", keyInitial},
	{"scale-to-zero-grace-period", keyRetention},
	{"pod-autoscaler-class", keyClass},
	{"max-scale-limit", keyMax},
	{"max-scale-up-rate", keyUpVelocity},
	{"max-scale-down-rate", keyDownVelocity},
	{"activator-capacity", nil},
}

// knownStray explains a key under Prefix that is no annotation of any class,
// but whose purpose is plain. It is empty for any other.
func knownStray(written string) string {
	name, ok := strings.CutPrefix(written, Prefix)
	if !ok || len(written) > maxKeyBytes {
		return ""
	}
	switch {
	case distance(name, "container-concurrency") <= 2:
		return "has no effect, because it is a field. Set spec.template.spec.containerConcurrency"
	case distance(name, "target-utilization") <= 2:
		return "has no effect, because there is no such key." + suggest(keyUtilization)
	}
	for _, c := range configKeys {
		if distance(name, c.name) <= 1 {
			return fmt.Sprintf("has no effect, because %s is a key of the ConfigMap config-autoscaler.%s", c.name, suggest(c.meant))
		}
	}
	return ""
}

func suggest(k *key) string {
	switch {
	case k == nil:
		return ""
	case k.scope == ours:
		return fmt.Sprintf(" For one Service, the class %q has %s", Class, k.spellings[0])
	}
	return fmt.Sprintf(" Did you mean %s: %s?", k.spellings[0], k.example)
}
