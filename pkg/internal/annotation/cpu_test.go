package annotation

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
)

func TestCPUTargetIsAPercentage(t *testing.T) {
	type result struct {
		Target, Capacity, Aim float64
		Warnings, Errors      int
	}
	const utilization = "target-utilization-percentage"
	for name, c := range map[string]struct {
		set  map[string]string
		want result
	}{
		"default":                  {nil, result{Target: 70, Capacity: 100}},
		"a buffer leaves it":       {map[string]string{"scale-buffer": "2"}, result{Target: 70, Capacity: 100}},
		"above the concurrency":    {map[string]string{"target": "50"}, result{Target: 50, Capacity: 100}},
		"above the request":        {map[string]string{"target": "250"}, result{Target: 250, Capacity: 250}},
		"utilization stands in":    {map[string]string{utilization: "40"}, result{Target: 40, Capacity: 100}},
		"target beats utilization": {map[string]string{"target": "50", utilization: "40"}, result{Target: 50, Capacity: 100, Warnings: 1}},
		"in a band":                {map[string]string{"target": "40", "scale-range": "30-70"}, result{Target: 40, Capacity: 100, Aim: 0.4}},
		"outside a band":           {map[string]string{"target": "90", "scale-range": "30-70"}, result{Target: 50, Capacity: 100, Aim: 0.5, Warnings: 1}},
		"a fraction by mistake":    {map[string]string{"target": "0.7"}, result{Target: 70, Capacity: 100, Errors: 1}},
	} {
		pa := v1alpha1.PodAutoscaler{Spec: v1alpha1.PodAutoscalerSpec{ContainerConcurrency: 1}}
		pa.Annotations = map[string]string{Prefix + "metric": " CPU"}
		for key, value := range c.set {
			pa.Annotations[Prefix+key] = value
		}
		r := Resolve(&pa, DefaultCluster(), nil)
		s := &r.Settings
		got := result{s.Sizing.Target, s.Sizing.Capacity, s.Policy.Range.Aim, len(r.Warnings), len(r.Errors)}
		if diff := cmp.Diff(c.want, got, cmpopts.EquateApprox(0, 1e-9)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
