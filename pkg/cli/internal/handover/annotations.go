package handover

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"knative.dev/serving/pkg/apis/autoscaling"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/settings/originals"
)

// Changes are new values of annotations. nil removes one, as in a merge patch.
type Changes map[string]*string

// String lists the changes as kubectl annotate takes them, less the keys' prefix.
func (c Changes) String() string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(c)) {
		if name := strings.TrimPrefix(key, annotation.Prefix); c[key] == nil {
			parts = append(parts, name+"-")
		} else {
			parts = append(parts, name+"="+*c[key])
		}
	}
	return strings.Join(parts, " ")
}

// madeIn reports whether annotations have the changes.
func (c Changes) madeIn(annotations map[string]string) bool {
	return maps.Equal(annotations, c.applyTo(annotations))
}

func (c Changes) applyTo(annotations map[string]string) map[string]string {
	result := map[string]string{}
	maps.Copy(result, annotations)
	for key, value := range c {
		if delete(result, key); value != nil {
			result[key] = *value
		}
	}
	return result
}

// translation turns one object's annotations into those of another class.
type translation struct {
	have    map[string]string
	changes Changes
	notes   []string
	// lossy is set when the object will scale on something else than before.
	lossy bool
}

func (t *translation) set(key, value string) {
	if old, ok := t.have[key]; !ok || old != value {
		t.changes[key] = &value
	}
}

func (t *translation) remove(key string) {
	if _, ok := t.have[key]; ok {
		t.changes[key] = nil
	}
}

// toKPA gives a live Revision a metric even if it has none. Its PodAutoscaler
// has the empty one that Serving defaults for our class, and refuses for the KPA.
func (t *translation) toKPA(live bool) {
	_, named := t.have[autoscaling.MetricAnnotationKey]
	switch resolve(t.have).Settings.Sizing.Metric {
	case observe.RPS:
		t.set(autoscaling.MetricAnnotationKey, autoscaling.RPS)
	case observe.CPU:
		t.set(autoscaling.MetricAnnotationKey, autoscaling.Concurrency)
		t.remove(autoscaling.TargetAnnotationKey)
		t.lossy = true
		t.notes = append(t.notes, "The KPA cannot scale on CPU: it will scale on concurrency, with the default target.")
	default:
		if named || live {
			t.set(autoscaling.MetricAnnotationKey, autoscaling.Concurrency)
		}
	}
	if keys := annotation.OnlyOurs(t.have); len(keys) > 0 {
		t.notes = append(t.notes, "The KPA ignores "+strings.Join(keys, ", ")+".")
	}
}

func (t *translation) toHeadroom(from string) error {
	t.remove(annotation.ShadowKey)
	if from == autoscaling.HPA {
		if metric, named := t.have[autoscaling.MetricAnnotationKey]; !named {
			t.set(autoscaling.MetricAnnotationKey, autoscaling.CPU)
		} else if metric == autoscaling.Memory {
			if err := t.memoryToExtra(); err != nil {
				return err
			}
		}
		t.notes = append(t.notes, "Unlike the HPA class, Headroom goes to zero with no requests, unless min-scale is set.")
	}
	resolved := resolve(t.changes.applyTo(t.have))
	if len(resolved.Errors) > 0 {
		return errors.New(resolved.Errors[0].Message)
	}
	for _, p := range resolved.Warnings {
		if p.Kind == annotation.Misspelt || annotation.OnlyKPAs(p.Key) {
			t.notes = append(t.notes, p.Message)
		}
	}
	return nil
}

// onlyLive returns the settings that were edited on a Revision, and that its template lacks.
func onlyLive(revision *servingv1.Revision, template map[string]string) Changes {
	own := originals.Of(revision.Annotations)
	if e := releaseOf(revision); e != nil {
		own = e.Changes.applyTo(own)
	}
	live := Changes{}
	for key, value := range own {
		switch key {
		case autoscaling.ClassAnnotationKey, autoscaling.MetricAnnotationKey, autoscaling.InitialScaleAnnotationKey, annotation.ShadowKey:
			// A handover writes these.
		default:
			if strings.HasPrefix(key, annotation.Prefix) && template[key] != value {
				live[key] = &value
			}
		}
	}
	return live
}

// resolve uses Serving's defaults: those of the cluster make no value bad. Whether a goal has the concurrency limit that it needs is left to the webhook.
func resolve(annotations map[string]string) annotation.Resolved {
	return annotation.Resolve(annotation.NewPodAutoscaler(annotations, 1), annotation.DefaultCluster(), nil)
}
