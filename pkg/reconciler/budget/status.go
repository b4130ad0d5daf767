package budget

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

const (
	conditionReady      = "Ready"
	conditionSufficient = "Sufficient"

	maxListed = 100
)

// needs is the values of ShortRevision.Of, most urgent first.
var needs = []string{"Floor", "Demand", "Buffer"}

// mark sets a budget's status from what its Pool reports.
func mark(b *v1alpha1.ScaleBudget, use []allocate.Use, short []allocate.Bid) {
	b.Status = v1alpha1.ScaleBudgetStatus{ObservedGeneration: b.Generation, Conditions: b.Status.Conditions}
	status := &b.Status
	set := func(kind string, value metav1.ConditionStatus, reason, message string) {
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{Type: kind, Status: value, Reason: reason, Message: message, ObservedGeneration: b.Generation})
	}
	parsed, errs := override.ParseBudget(b)
	if errs != nil {
		set(conditionReady, metav1.ConditionFalse, "Invalid", "It limits nothing: "+override.Summarize(errs))
		meta.RemoveStatusCondition(&status.Conditions, conditionSufficient)
		return
	}
	set(conditionReady, metav1.ConditionTrue, "Enforced", "")

	status.Used = map[string]v1alpha1.Amount{}
	var summary []string
	for _, u := range use {
		limit := parsed.Limits[corev1.ResourceName(u.Resource)]
		held := resource.NewMilliQuantity(u.Used, limit.Format).String()
		status.Used[u.Resource] = v1alpha1.Amount(held)
		summary = append(summary, fmt.Sprintf("%s: %s/%s", u.Resource, held, &limit))
	}
	status.Summary = strings.Join(summary, ", ")

	if status.Short = shortages(short); len(short) == 0 {
		set(conditionSufficient, metav1.ConditionTrue, "AllServed", "")
		return
	}
	worst := status.Short[0]
	message := fmt.Sprintf("%s wants %d pods and is granted %d.", worst.Name, worst.Wanted, worst.Granted)
	if len(short) > 1 {
		message += fmt.Sprintf(" %d Revisions are short in all.", len(short))
	}
	set(conditionSufficient, metav1.ConditionFalse, worst.Of+"Short", message)
}

// shortages lists the most urgent first.
func shortages(short []allocate.Bid) []v1alpha1.ShortRevision {
	var all []v1alpha1.ShortRevision
	for i := range short {
		claim, granted := short[i].Claim, short[i].Allowance.Grant
		unmet := slices.IndexFunc([]int32{claim.UpTo[allocate.Floor], claim.UpTo[allocate.Overlap], claim.Want()}, func(pods int32) bool { return granted < pods })
		all = append(all, v1alpha1.ShortRevision{Name: short[i].Name, Wanted: claim.Want(), Granted: granted, Of: needs[unmet]})
	}
	slices.SortFunc(all, func(a, b v1alpha1.ShortRevision) int {
		return cmp.Or(cmp.Compare(slices.Index(needs, a.Of), slices.Index(needs, b.Of)), cmp.Compare(a.Name, b.Name))
	})
	return all[:min(len(all), maxListed)]
}
