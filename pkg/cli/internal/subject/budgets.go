package subject

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/manifest"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
)

func isBudget(o manifest.Object) bool { return o.Is(v1alpha1.SchemeGroupVersion.Group, "ScaleBudget") }

// HasBudgets reports whether the files hold a ScaleBudget, for whichever Service.
func (s *Subject) HasBudgets() bool { return slices.ContainsFunc(s.objects, isBudget) }

// Budgets is the ScaleBudgets in a simulation's files, for one run.
type Budgets struct {
	pool sim.Pool
	// sources has the budget of each of the pool's limits.
	sources []scoped
}

type scoped struct {
	*override.Budget
	namespace string
}

func (b scoped) covers(s *Subject) bool {
	return s.inNamespace(b.namespace) && b.Selector.Matches(s.labels())
}

func (s *Subject) labels() labels.Set {
	return labels.Merge(s.service.Spec.Template.Labels, s.service.Labels)
}

// inNamespace takes a namespace that is left out to be the same as any other.
func (s *Subject) inNamespace(namespace string) bool {
	return namespace == "" || s.service.Namespace == "" || namespace == s.service.Namespace
}

// Budgets reads those that cover the Service or its peers. They are left out for a Plain one.
func (s *Subject) Budgets(svc *sim.Service, warnings io.Writer) (*Budgets, error) {
	b := &Budgets{}
	for _, object := range s.objects {
		switch {
		case !isBudget(object):
		case svc.Plain():
			fmt.Fprintf(warnings, "Warning: %s: budgets are not simulated without a split, a deploy, --room or --trace NAME=FILE\n", object.Position())
		default:
			if err := b.add(object, s.peers, warnings); err != nil {
				return nil, err
			}
		}
	}
	return b, nil
}

func (b *Budgets) add(object manifest.Object, services []*Subject, warnings io.Writer) error {
	var written v1alpha1.ScaleBudget
	if _, err := object.DecodeStrict(&written); err != nil {
		return err
	}
	parsed, problems := override.ParseBudget(&written)
	if problems != nil {
		return fmt.Errorf("%s: %w", object.FieldPosition(problems[0].Field), problems[0])
	}
	source := scoped{parsed, written.Namespace}
	if !slices.ContainsFunc(services, source.covers) {
		fmt.Fprintf(warnings, "Warning: %s: budget %q covers no Service of this run\n", object.Position(), written.Name)
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(parsed.Limits)) {
		if name != corev1.ResourcePods && !strings.Contains(string(name), "/") {
			fmt.Fprintf(warnings, "Warning: %s: a limit on %s is not simulated, as the queue-proxy's part is not known\n", object.Position("spec", "limits"), name)
			continue
		}
		amount := parsed.Limits[name]
		b.pool.Limits = append(b.pool.Limits, allocate.Limit{Name: written.Name, Resource: string(name), Amount: amount.Value()})
		b.sources = append(b.sources, source)
	}
	return nil
}

// Join puts a Service under the limits that cover it, at the lowest of its priorities. With no limit it returns nil.
func (b *Budgets) Join(s *Subject) *sim.Seat {
	if len(b.sources) == 0 {
		return nil
	}
	cost, priority := make([]int64, len(b.sources)), 0
	for i, source := range b.sources {
		if source.covers(s) {
			cost[i], priority = s.perPod(corev1.ResourceName(b.pool.Limits[i].Resource)), max(priority, source.Priority(s.labels()))
		}
	}
	return b.pool.Join(cost, priority)
}

// perPod is how much one pod takes of pods, or of an extended resource.
func (s *Subject) perPod(name corev1.ResourceName) (amount int64) {
	if name == corev1.ResourcePods {
		return 1
	}
	for _, c := range s.service.Spec.Template.Spec.Containers {
		limit := c.Resources.Limits[name]
		amount += limit.Value()
	}
	return amount
}
