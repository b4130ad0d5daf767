package override

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	"knative.dev/serving/pkg/reconciler/revision/resources/names"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/internal/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/internal/budget"
	"github.com/headroom-autoscaler/headroom/pkg/internal/override"
	"github.com/headroom-autoscaler/headroom/pkg/internal/stock"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/overrides"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/workload"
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
	allowance budget.Allowance
	// refused is why its annotations could not be rewritten.
	refused string
}

func (r *reconciler) reconcileStatus(ctx context.Context, key types.NamespacedName) error {
	old, err := r.overrides.ScaleOverrides(key.Namespace).Get(key.Name)
	view := r.board.View(key.Namespace)
	if err != nil || view == nil {
		return nil //nolint:nilerr // A cache fails only for what is gone.
	}
	parsed := view.Parsed[key.Name]
	if !parsed.Is(old) {
		return nil // The Board will call when it has caught up.
	}

	next := old.DeepCopy()
	if parsed.Rule == nil {
		markInvalid(next, parsed.Errors)
	} else {
		standing := view.Standings[key.Name]
		mark(next, time.Now(), standing, r.observe(key.Namespace, view, standing))
	}
	if equality.Semantic.DeepEqual(old.Status, next.Status) {
		return nil
	}
	_, err = r.client.ScaleOverrides(key.Namespace).UpdateStatus(ctx, next, metav1.UpdateOptions{})
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil // An event follows.
	} else if err != nil {
		return err
	}

	// With its kind set, the recorder needs no scheme.
	next.SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind("ScaleOverride"))
	for _, e := range news(old, next, view.Standings[key.Name]) {
		kind := corev1.EventTypeNormal
		if e.warning {
			kind = corev1.EventTypeWarning
		}
		r.recorder.Event(next, kind, e.reason, e.message)
	}
	return nil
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
		original, _ := stock.Original(revision.Annotations) // The rewrite reports the error.
		t := target{name: name, class: r.classOf(revision), affected: affected[name], template: stock.Template(original, r.config())}
		t.unrouted = revision.GetRoutingState() == servingv1.RoutingStateReserve
		if why, ok := r.refused.Load(types.NamespacedName{Namespace: namespace, Name: name}); ok {
			t.refused, _ = why.(string)
		}
		d, err := r.deployments.Deployments(namespace).Get(names.Deployment(revision))
		if err == nil {
			t.census = workload.Count(d, r.pods.Of(string(revision.UID)))
		}

		switch effect := view.Effects[name]; {
		case stock.Serves(t.class):
			t.effect = stock.Supported(&effect)
		case t.class == annotation.Class:
			t.effect, t.allowance = effect, r.books.Allowance(namespace, name)
		}
		targets = append(targets, t)
	}
	return targets
}
