package boost

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	sums "k8s.io/component-helpers/resource"
)

// limits is what admission will hold a pod to, after the webhook has answered.
type limits struct {
	*Input
	allowances []allowance
}

// allowance is the most CPU that a quota leaves for the whole pod.
type allowance struct {
	quota string
	field Field
	most  int64
}

var quotaFields = []struct {
	name  corev1.ResourceName
	field Field
}{{corev1.ResourceCPU, Requests}, {corev1.ResourceRequestsCPU, Requests}, {corev1.ResourceLimitsCPU, Limits}}

// newLimits sets aside the plain needs of the pods that are starting, and
// shares what a quota then has left among them. One pod never takes more than
// half, since others may be on their way unseen.
func newLimits(in *Input) limits {
	l := limits{Input: in}
	base := total(in.Pod, sums.PodResourcesOptions{})
	starting := min(max(in.Starting, 1), 1<<20)
	for _, quota := range in.Quotas {
		for _, f := range quotaFields {
			hard, ok := quota.Spec.Hard[f.name]
			if !ok || !inScope(quota, in.Pod) {
				continue
			}
			// Admission enforces the status, which follows the spec late.
			ceiling := milli(hard)
			if enforced, ok := quota.Status.Hard[f.name]; ok {
				ceiling = min(ceiling, milli(enforced))
			}
			need := f.field.CPU(base)
			share := (ceiling - milli(quota.Status.Used[f.name]) - need*starting) / max(2, starting)
			if share <= 0 {
				share = -1 // Not even a rise that rounding hides.
			}
			l.allowances = append(l.allowances, allowance{quota.Name, f.field, need + share})
		}
	}
	return l
}

func total(pod *corev1.Pod, options sums.PodResourcesOptions) *corev1.ResourceRequirements {
	return &corev1.ResourceRequirements{Requests: sums.PodRequests(pod, options), Limits: sums.PodLimits(pod, options)}
}

// ceiling returns the most that any one value may be raised to, and why.
func (l limits) ceiling() (ceiling int64, why string) {
	ceiling, why = most, "no cluster has so much CPU"
	if l.Config.Max > 0 {
		ceiling, why = l.Config.Max, fmt.Sprintf("%s caps a container at %s", ConfigName, cpu(l.Config.Max))
	}
	for _, limitRange := range l.LimitRanges {
		for _, item := range limitRange.Spec.Limits {
			if q, ok := item.Max[corev1.ResourceCPU]; ok && item.Type == corev1.LimitTypeContainer && milli(q) < ceiling {
				ceiling, why = milli(q), fmt.Sprintf("LimitRange %s caps a container at %s", limitRange.Name, cpu(milli(q)))
			}
		}
	}
	return ceiling, why
}

// refuse says why the pod would not do, or returns "".
func (l limits) refuse(pod *corev1.Pod) string {
	for _, limitRange := range l.LimitRanges {
		for _, item := range limitRange.Spec.Limits {
			if !podWithin(pod, &item) {
				return fmt.Sprintf("LimitRange %s allows no more", limitRange.Name)
			}
		}
	}
	if len(l.allowances) == 0 {
		return ""
	}
	sum := total(pod, sums.PodResourcesOptions{})
	for _, a := range l.allowances {
		if a.field.CPU(sum) > a.most {
			return fmt.Sprintf("ResourceQuota %s has no more CPU to spare", a.quota)
		}
	}
	return ""
}

func podWithin(pod *corev1.Pod, item *corev1.LimitRangeItem) bool {
	switch item.Type {
	case corev1.LimitTypePod:
		return within(total(pod, sums.PodResourcesOptions{ExcludeOverhead: true}), item)
	case corev1.LimitTypeContainer:
		return !slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return !within(&c.Resources, item) })
	default:
		return true
	}
}

// within checks the minimum too: a pod that only its boost lifts over it
// could never be resized back.
func within(r *corev1.ResourceRequirements, item *corev1.LimitRangeItem) bool {
	request, limit := Requests.CPU(r), Limits.CPU(r)
	if q, ok := item.Min[corev1.ResourceCPU]; ok && request < milli(q) {
		return false
	}
	if q, ok := item.Max[corev1.ResourceCPU]; ok && max(request, limit) > milli(q) {
		return false
	}
	q, ok := item.MaxLimitRequestRatio[corev1.ResourceCPU]
	return !ok || request > 0 && float64(limit)/float64(request)*1000 <= float64(milli(q))
}

// inScope reports whether a quota counts a pod that has CPU requests. A scope
// that is not known here is taken to, which can only make a boost smaller.
func inScope(quota *corev1.ResourceQuota, pod *corev1.Pod) bool {
	var selectors []corev1.ScopedResourceSelectorRequirement
	for _, scope := range quota.Spec.Scopes {
		selectors = append(selectors, corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists})
	}
	if quota.Spec.ScopeSelector != nil {
		selectors = append(selectors, quota.Spec.ScopeSelector.MatchExpressions...)
	}
	return !slices.ContainsFunc(selectors, func(s corev1.ScopedResourceSelectorRequirement) bool { return !selects(s, pod) })
}

func selects(s corev1.ScopedResourceSelectorRequirement, pod *corev1.Pod) bool {
	class := pod.Spec.PriorityClassName
	switch s.ScopeName {
	case corev1.ResourceQuotaScopeTerminating:
		return pod.Spec.ActiveDeadlineSeconds != nil
	case corev1.ResourceQuotaScopeNotTerminating:
		return pod.Spec.ActiveDeadlineSeconds == nil
	case corev1.ResourceQuotaScopePriorityClass:
		return map[corev1.ScopeSelectorOperator]bool{
			corev1.ScopeSelectorOpIn:           slices.Contains(s.Values, class),
			corev1.ScopeSelectorOpNotIn:        !slices.Contains(s.Values, class),
			corev1.ScopeSelectorOpExists:       class != "",
			corev1.ScopeSelectorOpDoesNotExist: class == "",
		}[s.Operator]
	default:
		return true
	}
}
