package budget

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
)

func TestStatusShowsUseAndTheMostUrgentShortage(t *testing.T) {
	b := &v1alpha1.ScaleBudget{Spec: v1alpha1.ScaleBudgetSpec{Limits: map[string]v1alpha1.Amount{"cpu": "2", "memory": "64Gi"}}}
	mark(b,
		[]allocate.Use{{Limit: allocate.Limit{Resource: "cpu"}, Used: 1975}, {Limit: allocate.Limit{Resource: "memory"}, Used: 3 << 30 * 1000}},
		[]allocate.Bid{
			{Name: "a", Claim: claim(0, 2, 6), Allowance: allocate.Allowance{Grant: 2}},
			{Name: "b", Claim: claim(1, 5, 5), Allowance: allocate.Allowance{Grant: 4}},
		})
	want := v1alpha1.ScaleBudgetStatus{
		Used:    map[string]v1alpha1.Amount{"cpu": "1975m", "memory": "3Gi"},
		Summary: "cpu: 1975m/2, memory: 3Gi/64Gi",
		Short:   []v1alpha1.ShortRevision{{Name: "b", Wanted: 5, Granted: 4, Of: "Demand"}, {Name: "a", Wanted: 6, Granted: 2, Of: "Buffer"}},
		Conditions: []metav1.Condition{
			{Type: "Ready", Status: "True", Reason: "Enforced"},
			{Type: "Sufficient", Status: "False", Reason: "DemandShort", Message: "b wants 5 pods and is granted 4. 2 Revisions are short in all."},
		},
	}
	if diff := cmp.Diff(want, b.Status, cmpopts.IgnoreFields(metav1.Condition{}, "LastTransitionTime")); diff != "" {
		t.Error(diff)
	}
}

func claim(floor, demand, want int32) (c allocate.Claim) {
	c.Raise(allocate.Floor, floor)
	c.Raise(allocate.Demand, demand)
	c.Raise(allocate.Buffer, want)
	return c
}
