package annotation

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestCPUTargetIsAPercentage(t *testing.T) {
	type result struct {
		Target, Capacity, Aim float64
		Warnings, Errors      int
	}
	const utilization = "target-utilization-percentage"
	for name, c := range map[string]struct {
		set  values
		want result
	}{
		"default":                  {nil, result{Target: 70, Capacity: 100}},
		"a buffer leaves it":       {values{"scale-buffer": "2"}, result{Target: 70, Capacity: 100}},
		"above the concurrency":    {values{"target": "50"}, result{Target: 50, Capacity: 100}},
		"above the request":        {values{"target": "250"}, result{Target: 250, Capacity: 250}},
		"utilization stands in":    {values{utilization: "40"}, result{Target: 40, Capacity: 100}},
		"target beats utilization": {values{"target": "50", utilization: "40"}, result{Target: 50, Capacity: 100, Warnings: 1}},
		"in a band":                {values{"target": "40", "scale-range": "30-70"}, result{Target: 40, Capacity: 100, Aim: 0.4}},
		"outside a band":           {values{"target": "90", "scale-range": "30-70"}, result{Target: 50, Capacity: 100, Aim: 0.5, Warnings: 1}},
		"a fraction by mistake":    {values{"target": "0.7"}, result{Target: 70, Capacity: 100, Errors: 1}},
	} {
		pa := newPA(1, c.set)
		pa.Annotations[Prefix+"metric"] = " CPU"
		r := Resolve(pa, DefaultCluster(), nil)
		s := &r.Settings
		got := result{s.Sizing.Target, s.Sizing.Capacity, s.Policy.Range.Aim, len(r.Warnings), len(r.Errors)}
		if diff := cmp.Diff(c.want, got, cmpopts.EquateApprox(0, 1e-9)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestTargetPerPod(t *testing.T) {
	const utilization = "target-utilization-percentage"
	for name, tc := range map[string]struct {
		cc                    int64
		set                   values
		capacity, target, aim float64
	}{
		"containerConcurrency caps the target": {1, values{"metric": "", "target": "10", utilization: "100"}, 1, 1, 0},
		"but not a rate":                       {1, values{"metric": "RPS", "target": "10"}, 10, 7, 0},
		"a buffer is the headroom":             {10, values{"scale-buffer": "1"}, 10, 10, 0},
		"so is a percentage":                   {10, values{"scale-buffer": "5%"}, 10, 10, 0},
		"a zero buffer is not":                 {10, values{"scale-buffer": "0, 0%"}, 10, 7, 0},
		"nor is a bad one":                     {10, values{"scale-buffer": "two"}, 10, 7, 0},
		"a set utilization stays":              {10, values{"scale-buffer": "1", utilization: "50"}, 10, 5, 0},
		"a range aims at its middle":           {10, values{"scale-range": "30-75"}, 10, 5.25, .525},
		"even with a buffer":                   {10, values{"scale-range": "50-100", "scale-buffer": "1"}, 10, 7.5, .75},
		"or at a utilization on its edge":      {10, values{"scale-range": "30-75", utilization: "75"}, 10, 7.5, .75},
		"but not at one outside it":            {10, values{"scale-range": "30-75", utilization: "90"}, 10, 5.25, .525},
	} {
		s := resolve(tc.cc, tc.set).Settings
		got := []float64{s.Sizing.Capacity, s.Sizing.Target, s.Policy.Range.Aim}
		if diff := cmp.Diff([]float64{tc.capacity, tc.target, tc.aim}, got, approx); diff != "" {
			t.Errorf("%s: capacity, target and aim: %s", name, diff)
		}
	}
}
