// Package originals puts overrides on Revisions of Serving's own classes, the KPA
// and the HPA, by rewriting their live annotations, and takes them off again.
//
// All that is needed to undo a change is on the Revision, written in the same
// patch, so no finalizer is needed and no controller has to have been watching.
package originals

import (
	"context"
	"maps"
	"strconv"

	"knative.dev/pkg/kmap"
	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/autoscaler/config/autoscalerconfig"

	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

var rewritten = []kmap.KeyPriority{
	autoscaling.MinScaleAnnotation, autoscaling.MaxScaleAnnotation, autoscaling.ActivationScale, autoscaling.InitialScaleAnnotation,
}

// Serves reports whether a class is one of Serving's own.
func Serves(class string) bool { return class == autoscaling.KPA || class == autoscaling.HPA }

// Supported is the part of an Effect that these classes can honour.
func Supported(e *override.Effect) override.Effect {
	return override.Effect{Min: e.Min, Max: e.Max, AtLeast: e.AtLeast, AtMost: e.AtMost, Room: e.Room}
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
func Rewrite(annotations map[string]string, effect *override.Effect, config *autoscalerconfig.Config) map[string]string {
	original := acceptable(annotations, config)
	want, e := maps.Clone(original), Supported(effect)
	if e == (override.Effect{}) {
		if _, held := annotations[Key]; held {
			// An edit during the override may not agree with the values that return.
			settle(want)
		}
		return want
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
	return want
}

// acceptable is Of, less the values that Serving would refuse, and with them the
// whole patch. A record may be forged, or older than a limit of the cluster.
func acceptable(live map[string]string, config *autoscalerconfig.Config) map[string]string {
	original := Of(live)
	for _, key := range rewritten {
		switch name, value, set := key.Get(original); {
		case !set, value == key.Value(live):
		case autoscaling.ValidateAnnotations(context.Background(), config, map[string]string{name: value}) == nil:
		case key.Key() == autoscaling.MaxScaleAnnotationKey && config.MaxScaleLimit > 0:
			putCount(original, key, config.MaxScaleLimit)
		default:
			put(original, key, key.Value(live))
		}
	}
	return original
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
