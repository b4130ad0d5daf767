package annotation

import (
	"slices"
	"strings"

	"knative.dev/serving/pkg/apis/autoscaling"
)

// Class is the value of the class annotation that opts a Revision in.
const Class = "headroom"

// Prefix starts every annotation that this package reads.
const Prefix = autoscaling.GroupName + "/"

// scope says who honours a key.
type scope uint8

const (
	// shared keys are Serving's, which validates them for every class.
	shared scope = iota
	// open keys are Serving's, but it leaves their values to the class.
	open
	// ours are keys that only this class honours.
	ours
	// anyClass keys are ours, and work whatever the Revision's class.
	anyClass
	// kpaOnly keys tune a mechanism that this class does not have.
	kpaOnly
)

// key describes one annotation.
type key struct {
	// name is the key without Prefix.
	name  string
	scope scope
	// spellings are the full keys, the one that wins first.
	spellings []string
	// example ends the sentence "Write, for example, ...".
	example string
	// maxBytes bounds a value.
	maxBytes int
}

// keys lists every key, in the order of their definitions.
var keys []*key

func define(s scope, example string, spellings ...string) *key {
	k := &key{name: spellings[0][len(Prefix):], scope: s, spellings: spellings, example: example, maxBytes: maxValueBytes}
	keys = append(keys, k)
	return k
}

// withRoom allows k longer values.
func (k *key) withRoom(maxBytes int) *key {
	k.maxBytes = maxBytes
	return k
}

const velocityExample = `"4/15s", "100%/1m", "4/1m, 10%/1m", "min(4/1m, 10%/1m)", "2/5m from peak" or "disabled"`

var (
	keyClass       = define(open, `"headroom"`, autoscaling.ClassAnnotation...)
	keyMetric      = define(open, `"concurrency", "rps" or "cpu"`, autoscaling.MetricAnnotation...)
	keyMin         = define(shared, `"2"`, autoscaling.MinScaleAnnotation...)
	keyMax         = define(shared, `"10"`, autoscaling.MaxScaleAnnotation...)
	keyInitial     = define(shared, `"1"`, autoscaling.InitialScaleAnnotation...)
	keyActivation  = define(shared, `"2"`, autoscaling.ActivationScale...)
	keyTarget      = define(shared, `"10"`, autoscaling.TargetAnnotation...)
	keyUtilization = define(shared, `"70"`, autoscaling.TargetUtilizationPercentageAnnotation...)
	keyWindow      = define(shared, `"60s"`, autoscaling.WindowAnnotation...)
	keyDownDelay   = define(shared, `"5m"`, autoscaling.ScaleDownDelayAnnotation...)
	keyBurst       = define(shared, `"200", "0" or "-1"`, autoscaling.TargetBurstCapacityAnnotation...)
	keyRetention   = define(shared, `"1m"`, autoscaling.ScaleToZeroPodRetentionPeriodAnnotation...)

	keyBuffer       = define(ours, `"2", "20%" or "2, 20%"`, Prefix+"scale-buffer")
	keyIdleTimeout  = define(ours, `"10m" or "never"`, Prefix+"scale-buffer-idle-timeout")
	keyRange        = define(ours, `"30-75"`, Prefix+"scale-range")
	keyUpVelocity   = define(ours, velocityExample, Prefix+"scale-up-velocity")
	keyDownVelocity = define(ours, velocityExample, Prefix+"scale-down-velocity")
	keyUpDelay      = define(ours, `"30s"`, Prefix+"scale-up-delay")
	keyLearn        = define(ours, `"true" or "false"`, Prefix+"learn-capacity")
	keyPrewarm      = define(ours, `"true" or "false"`, Prefix+"prewarm")

	keyBoost        = define(anyClass, `"3x", "1.5x" or "+500m"`, Prefix+"startup-cpu-boost")
	keyBoostHold    = define(anyClass, `"10s"`, Prefix+"startup-cpu-boost-hold")
	keyBoostTimeout = define(anyClass, `"5m"`, Prefix+"startup-cpu-boost-timeout")

	_ = define(kpaOnly, `"10"`, autoscaling.PanicWindowPercentageAnnotation...)
	_ = define(kpaOnly, `"200"`, autoscaling.PanicThresholdPercentageAnnotation...)
	_ = define(kpaOnly, `"linear"`, autoscaling.MetricAggregationAlgorithmAnnotation...)
)

// find returns the spelling of k that counts, and its value.
func (k *key) find(annotations map[string]string) (spelling, value string, ok bool) {
	for _, spelling := range k.spellings {
		if value, ok := annotations[spelling]; ok {
			return spelling, value, true
		}
	}
	return "", "", false
}

func (k *key) in(annotations map[string]string) bool {
	_, _, ok := k.find(annotations)
	return ok
}

// keySpelt returns the key that written is a spelling of, or nil.
func keySpelt(written string) *key {
	for _, k := range keys {
		if slices.Contains(k.spellings, written) {
			return k
		}
	}
	return nil
}

// SameKey reports whether two whole keys are one, as minScale and min-scale are to Serving.
func SameKey(a, b string) bool {
	return strings.EqualFold(strings.ReplaceAll(a, "-", ""), strings.ReplaceAll(b, "-", ""))
}

// IsAutoscalingKey reports whether key is an autoscaling key, or a near miss of one.
func IsAutoscalingKey(key string) bool {
	return strings.HasPrefix(key, Prefix) || keyMeant(key) != nil
}

// Example returns values that work for a whole key, or "" if the key is unknown.
func Example(key string) string {
	if k := keySpelt(key); k != nil {
		return k.example
	}
	return ""
}

// Keys names every key, without Prefix.
func Keys() []string {
	names := make([]string, len(keys))
	for i, k := range keys {
		names[i] = k.name
	}
	return names
}

// OnlyOurs names, without Prefix, the keys among annotations that only this class honours.
func OnlyOurs(annotations map[string]string) []string {
	var names []string
	for _, k := range keys {
		if k.scope == ours && k.in(annotations) {
			names = append(names, k.name)
		}
	}
	return names
}

// AnyClass reports whether a key, without Prefix, is Headroom's and works whatever the class.
func AnyClass(name string) bool {
	k := keySpelt(Prefix + name)
	return k != nil && k.scope == anyClass
}

// OnlyKPAs reports whether a whole key is one that only the KPA honours.
func OnlyKPAs(key string) bool {
	k := keySpelt(key)
	return k != nil && k.scope == kpaOnly
}
