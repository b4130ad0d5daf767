package annotation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// DefaultsConfigName is the ConfigMap, in Headroom's namespace, that holds the cluster's Defaults.
const DefaultsConfigName = "config-defaults"

// Source is where a value was written. A nearer one is lower, and wins.
type Source uint8

const (
	// Own is the Revision's annotation.
	Own Source = iota
	// FromNamespace is its Namespace's annotation.
	FromNamespace
	// FromCluster is DefaultsConfigName.
	FromCluster
	// OnTrial is what a shadow tries unasked.
	OnTrial
)

func (s Source) String() string { return [...]string{"revision", "namespace", "cluster", "trial"}[s] }

// Defaults are the settings that a Revision has unless it has its own. Both hold whole keys.
type Defaults struct {
	Namespace, Cluster map[string]string
	trial              map[string]string
}

// Inherited is a value in force that is not the Revision's own.
type Inherited struct {
	// Key is without Prefix.
	Key, Value string
	Source     Source
}

// NamespaceDefaults picks from a Namespace's annotations those that are meant as defaults; nil if there is none.
func NamespaceDefaults(annotations map[string]string) (picked map[string]string) {
	for key, value := range annotations {
		if IsAutoscalingKey(key) {
			if picked == nil {
				picked = map[string]string{}
			}
			picked[key] = value
		}
	}
	return picked
}

// ClusterDefaults gives the keys of DefaultsConfigName their Prefix. As in Knative, one that starts with "_" is a comment.
func ClusterDefaults(data map[string]string) map[string]string {
	whole := map[string]string{}
	for name, value := range data {
		if !strings.HasPrefix(name, "_") {
			whole[Prefix+name] = value
		}
	}
	return whole
}

// shadowTrial is on trial wherever a default shadows. Pre-warming costs nothing
// where it finds no pattern, and nobody would know to ask for it where it does.
var shadowTrial = map[string]string{Prefix + "prewarm": "true"}

// ForShadow returns the Defaults of a shadowed Revision. One that asks for its shadow itself gets only what it names.
func (d Defaults) ForShadow(annotations map[string]string) Defaults {
	if !keyShadow.in(annotations) {
		d.trial = shadowTrial
	}
	return d
}

// rivals lists, for a key, those that cannot be combined with it. A nearer rival hides a default.
var rivals = map[*key][]*key{
	keyRange:         {keyTargetWait, keyTargetLatency},
	keyMetric:        {keyTargetWait, keyTargetLatency},
	keyTargetWait:    {keyTargetLatency, keyRange},
	keyTargetLatency: {keyTargetWait, keyRange},
}

// ReviewDefaults returns the Problems of one Source's defaults, whichever Revision they may reach, sorted by key.
func ReviewDefaults(written map[string]string) []Problem {
	settings := maps.Clone(written)
	r := reader{annotations: written}
	if r.has(keyClass) {
		r.refuse(keyClass, "cannot be a default. Set pod-autoscaler-class in Serving's ConfigMap config-autoscaler")
		delete(settings, keyClass.spellings[0])
	}
	read(&r, keyShadow, parseSwitch)
	// Some Revision may have a concurrency limit, which target-wait needs.
	resolved := Resolve(NewPodAutoscaler(settings, 1), DefaultCluster(), nil)
	if p := &resolved.Settings.Policy; p.Max > 0 && p.Min > p.Max {
		r.refuse(keyMin, fmt.Sprintf("is more than %s, %d", keyMax.name, p.Max))
	}
	r.checkSpelling()
	r.warnKPAOnly()
	return sorted(slices.Concat(r.errors, resolved.Errors, r.warnings))
}

// inheritance lists what a reader took from Defaults, nearest first.
func (r *reader) inheritance() []Inherited {
	return slices.SortedFunc(maps.Values(r.inherited), func(a, b Inherited) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Key, b.Key))
	})
}
