package override

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
)

// MaxAmount is the largest limit or request: 8Pi. In thousandths, it fits an int64.
const MaxAmount int64 = 8 << 50

// An exponent is held to two digits: the work of parsing grows with its value.
var quantityShape = regexp.MustCompile(`^[0-9.]{1,20}([a-zA-Z]{0,2}|[eE][+-]?[0-9]{1,2})$`)

// Budget is a valid ScaleBudget.
type Budget struct {
	Limits   corev1.ResourceList
	Selector labels.Selector
	// Priorities is most important first.
	Priorities []labels.Selector
}

// Priority is the place of the first priority that labels match, counting from 0. Those that match none come last.
func (b *Budget) Priority(set labels.Set) int {
	if i := slices.IndexFunc(b.Priorities, func(s labels.Selector) bool { return s.Matches(set) }); i >= 0 {
		return i
	}
	return len(b.Priorities)
}

// ParseBudget checks a budget, as Parse does an override.
func ParseBudget(b *v1alpha1.ScaleBudget) (*Budget, field.ErrorList) {
	var p problems
	spec := field.NewPath("spec")
	parsed := &Budget{Limits: corev1.ResourceList{}, Selector: labels.Everything()}
	if b.Spec.Selector != nil {
		parsed.Selector = p.selector(b.Spec.Selector, spec.Child("selector"))
	}
	for i := range b.Spec.Priorities {
		parsed.Priorities = append(parsed.Priorities, p.selector(&b.Spec.Priorities[i], spec.Child("priorities").Index(i)))
	}
	if len(b.Spec.Limits) == 0 {
		p.require(spec.Child("limits"), "set at least one, such as nvidia.com/gpu: 8")
	}
	for _, name := range slices.Sorted(maps.Keys(b.Spec.Limits)) {
		path, text := spec.Child("limits").Key(name), string(b.Spec.Limits[name])
		if !isResource(name) {
			p.invalid(path, name, "no pod can request this. Write pods, cpu, memory, ephemeral-storage or a name with a domain, such as nvidia.com/gpu")
		}
		amount, ok := parseAmount(text)
		if !ok {
			p.invalid(path, text, "it must be a quantity from 0 to %s, such as 8, 500m or 64Gi", resource.NewQuantity(MaxAmount, resource.BinarySI))
		}
		parsed.Limits[corev1.ResourceName(name)] = amount
	}
	if len(p.ErrorList) > 0 {
		return nil, p.ErrorList
	}
	return parsed, nil
}

// isResource refuses what would silently limit nothing, such as "gpu" or a
// ResourceQuota's "requests.nvidia.com/gpu".
func isResource(name string) bool {
	switch {
	case len(validation.IsQualifiedName(name)) > 0, strings.HasPrefix(name, "requests."),
		strings.HasPrefix(name, "limits."), strings.HasPrefix(name, "count/"):
		return false
	case strings.Contains(name, "/"), strings.HasPrefix(name, corev1.ResourceHugePagesPrefix):
		return true
	}
	return slices.Contains([]string{"pods", "cpu", "memory", "ephemeral-storage"}, name)
}

func parseAmount(text string) (resource.Quantity, bool) {
	text = strings.Join(strings.Fields(text), "")
	if !quantityShape.MatchString(text) {
		return resource.Quantity{}, false
	}
	amount, err := resource.ParseQuantity(text)
	return amount, err == nil && amount.CmpInt64(MaxAmount) <= 0
}
