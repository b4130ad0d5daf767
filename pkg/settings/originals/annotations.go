// Package originals puts overrides on Revisions of Serving's own classes, the KPA
// and the HPA, by rewriting their live annotations, and takes them off again.
//
// All that is needed to undo a change is on the Revision, written in the same
// patch, so no finalizer is needed and no controller has to have been watching.
package originals

import (
	"encoding/json"
	"fmt"
	"maps"
	"strconv"

	"knative.dev/pkg/kmap"
	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/autoscaler/config/autoscalerconfig"

	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

// Key holds the values that an override replaced. It has Serving's
// prefix because a change to any other annotation of a Revision restarts its pods.
const Key = autoscaling.GroupName + "/headroom-originals"

const version = 1

// stored is the format of Key's value.
type stored struct {
	Version int               `json:"v"`
	Changes map[string]change `json:"changes"`
}

// change is one annotation's values; an empty one is absent.
type change struct {
	Was string `json:"was,omitempty"`
	Set string `json:"set,omitempty"`
}

var rewritten = []kmap.KeyPriority{
	autoscaling.MinScaleAnnotation, autoscaling.MaxScaleAnnotation, autoscaling.ActivationScale, autoscaling.InitialScaleAnnotation,
}

// Serves reports whether a class is one of Serving's own.
func Serves(class string) bool { return class == autoscaling.KPA || class == autoscaling.HPA }

// Supported is the part of an Effect that these classes can honour.
func Supported(e *override.Effect) override.Effect {
	return override.Effect{Min: e.Min, Max: e.Max, AtLeast: e.AtLeast, AtMost: e.AtMost, Room: e.Room}
}

// Of returns a copy of a Revision's annotations as they would be with no
// override. A value that somebody has changed since it was set is theirs, and stays.
func Of(annotations map[string]string) (map[string]string, error) {
	original := map[string]string{}
	maps.Copy(original, annotations)
	text, held := annotations[Key]
	if !held {
		return original, nil
	}
	var saved stored
	if err := json.Unmarshal([]byte(text), &saved); err != nil || saved.Version != version {
		return original, fmt.Errorf("%s is not in format version %d; set the bounds by hand and remove it", Key, version)
	}
	delete(original, Key)
	for _, key := range rewritten {
		if c, ok := saved.Changes[key.Key()]; ok && annotations[key.Key()] == c.Set {
			put(original, key, c.Was)
		}
	}
	return original, nil
}

// Template returns the bounds that annotations and the cluster's defaults give.
func Template(annotations map[string]string, config *autoscalerconfig.Config) override.Template {
	return override.Template{
		Min:   count(annotations, autoscaling.MinScaleAnnotation, config.MinScale),
		Max:   count(annotations, autoscaling.MaxScaleAnnotation, config.MaxScale),
		Limit: config.MaxScaleLimit,
	}
}

// Rewrite returns the annotations that a Revision should have under an Effect.
// With none, they are its original ones.
func Rewrite(annotations map[string]string, effect *override.Effect, config *autoscalerconfig.Config) (map[string]string, error) {
	original, err := Of(annotations)
	if err != nil {
		return nil, err
	}
	want, e := maps.Clone(original), Supported(effect)
	if e == (override.Effect{}) {
		if _, held := annotations[Key]; held {
			// An edit during the override may not agree with the values that return.
			settle(want)
		}
		return want, nil
	}

	template := Template(original, config)
	force := e.Force(template)
	if force.Floor != template.Min {
		putCount(want, autoscaling.MinScaleAnnotation, force.Floor)
	}
	if force.Capped && force.Ceiling.Pods != template.Max {
		putCount(want, autoscaling.MaxScaleAnnotation, force.Ceiling.Pods)
	}
	// The KPA would never call a Revision ready whose initial scale is out of reach.
	if force.Ceiling.By != "" && count(want, autoscaling.InitialScaleAnnotation, config.InitialScale) > force.Ceiling.Pods {
		putCount(want, autoscaling.InitialScaleAnnotation, force.Ceiling.Pods)
	}
	settle(want)
	save(want, original)
	return want, nil
}

// settle makes a set that Serving accepts: min <= activation <= max, with an
// activation-scale of 2 or more.
func settle(annotations map[string]string) {
	floor, ceiling := count(annotations, autoscaling.MinScaleAnnotation, 0), count(annotations, autoscaling.MaxScaleAnnotation, 0)
	if ceiling > 0 && floor > ceiling {
		floor = ceiling
		putCount(annotations, autoscaling.MinScaleAnnotation, floor)
	}
	switch activation := count(annotations, autoscaling.ActivationScale, 0); {
	case activation == 0:
	case activation < floor || ceiling == 1:
		put(annotations, autoscaling.ActivationScale, "")
	case ceiling > 0 && activation > ceiling:
		putCount(annotations, autoscaling.ActivationScale, ceiling)
	}
}

// save records in want how it differs from original.
func save(want, original map[string]string) {
	saved := stored{Version: version, Changes: map[string]change{}}
	for _, key := range rewritten {
		if c := (change{original[key.Key()], want[key.Key()]}); c.Was != c.Set {
			saved.Changes[key.Key()] = c
		}
	}
	if len(saved.Changes) > 0 {
		text, _ := json.Marshal(saved) //nolint:errchkjson // Strings and integers cannot fail.
		want[Key] = string(text)
	}
}

// count reads a value that Serving has validated, under any of its spellings.
func count(annotations map[string]string, key kmap.KeyPriority, fallback int32) int32 {
	n, err := strconv.ParseInt(key.Value(annotations), 10, 32)
	if err != nil {
		return fallback
	}
	return int32(n)
}

func putCount(annotations map[string]string, key kmap.KeyPriority, n int32) {
	put(annotations, key, strconv.Itoa(int(n)))
}

// put writes the present spelling, which Serving reads in preference to an old one.
func put(annotations map[string]string, key kmap.KeyPriority, value string) {
	if value == "" {
		delete(annotations, key.Key())
	} else {
		annotations[key.Key()] = value
	}
}
