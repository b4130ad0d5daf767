package override

import (
	"k8s.io/apimachinery/pkg/types"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	"knative.dev/serving/pkg/reconciler/revision/resources/names"

	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/overrides"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/workload"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/settings/originals"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

// target is what an override's status needs to know of one Revision.
type target struct {
	name, class string
	// affected is set if the override applies to it now.
	affected bool
	unrouted bool
	// effect is that of all its overrides, as far as its class can honour them.
	effect    override.Effect
	template  override.Template
	census    workload.Census
	allowance allocate.Allowance
	// refused is why its annotations could not be rewritten.
	refused string
}

// observe looks at the Revisions that an override targets.
func (r *reconciler) observe(namespace string, view *overrides.View, s *override.Standing) []target {
	affected := make(map[string]bool, len(s.Affected))
	for _, name := range s.Affected {
		affected[name] = true
	}
	var targets []target
	for _, name := range s.Targets {
		revision, err := r.revisions.Revisions(namespace).Get(name)
		if err != nil {
			continue
		}
		original := originals.Of(revision.Annotations)
		t := target{name: name, class: r.classOf(revision), affected: affected[name], template: originals.Template(original, r.config())}
		t.unrouted = revision.GetRoutingState() == servingv1.RoutingStateReserve
		if why, ok := r.refused.Load(types.NamespacedName{Namespace: namespace, Name: name}); ok {
			t.refused, _ = why.(string)
		}
		d, err := r.deployments.Deployments(namespace).Get(names.Deployment(revision))
		if err == nil {
			t.census = workload.Count(d, r.pods.Of(string(revision.UID)))
		}

		switch effect := view.Effects[name]; {
		case originals.Serves(t.class):
			t.effect = originals.Supported(&effect)
		case t.class == annotation.Class:
			t.effect, t.allowance = effect, r.budgets.Allowance(namespace, name)
			if service := r.services.Place(revision); service.Totals {
				t.template = t.template.Part(&service.Route, name)
			}
		}
		targets = append(targets, t)
	}
	return targets
}
