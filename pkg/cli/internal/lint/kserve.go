package lint

import (
	"slices"
	"strings"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/kserve"
	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/manifest"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// llmService warns of keys that nothing will read.
func (l *linter) llmService() {
	for _, path := range []string{"metadata", "spec", "spec.prefill", "spec.template.metadata"} {
		for _, e := range l.entries(path + ".annotations") {
			if annotation.IsAutoscalingKey(e.Key) {
				l.add(e.Position, Warning, e.Key+" has no effect: KServe makes no Knative Service of an "+kserve.LLMKind+
					", so Headroom cannot scale it. Use an "+kserve.Kind+" in the mode Knative")
			}
		}
	}
}

// translated checks what KServe would, and then each Knative Service that it would make.
func (l *linter) translated() {
	translate := kserve.Translate
	if l.object.Kind == kserve.GraphKind {
		translate = kserve.TranslateGraph
	}
	t, err := translate(l.object, l.objects, l.cluster.Autoscaler.AllowZeroInitialScale)
	if err != nil {
		l.fault(err)
		return
	}
	l.fault(t.Errors)
	for _, w := range t.Warnings {
		l.add(w.Position, Warning, w.Message)
	}
	// One that asks nothing of Knative is in another mode on purpose.
	own := slices.Concat(l.written("metadata.annotations"), l.written("spec.predictor.annotations"))
	if t.Elsewhere != nil && slices.ContainsFunc(own, func(e manifest.Entry) bool { return annotation.IsAutoscalingKey(e.Key) }) {
		l.add(t.Elsewhere.Position, Warning, t.Elsewhere.Message)
	}
	l.misplaced("metadata.annotations", "metadata", "metadata.labels", "spec.annotations")
	for i := range t.Components {
		l.component(&t.Components[i])
	}
}

func (l *linter) component(c *kserve.Component) {
	spec := strings.Join(kserve.Path(c.Name), ".")
	if l.object.Kind == kserve.Kind {
		l.misplaced(spec+".annotations", spec, spec+".labels", spec+".metadata.annotations", spec+".model.annotations")
		l.written(spec + ".annotations")
	}

	var entries []manifest.Entry
	for _, a := range c.Annotations {
		entries = append(entries, a.Entry)
	}
	before := len(l.findings)
	l.review(entries, spec, l.cluster)
	// The reader never wrote the keys that KServe makes of fields.
	for i := before; i < len(l.findings); i++ {
		key, _, _ := strings.Cut(l.findings[i].Message, ":")
		if field := c.Annotations[key].Field; field != "" {
			l.findings[i].Message += ". KServe writes this key from " + spec + "." + field
		}
	}
}
