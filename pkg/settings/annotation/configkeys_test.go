package annotation

import "testing"

func TestKeysThatAreNoAnnotations(t *testing.T) {
	checkReviews(t, map[string]review{
		"the window":   {values{"stable-window": "180s"}, NoEffect, "Did you mean autoscaling.knative.dev/window:"},
		"on Headroom":  {values{"class": Class, "stableWindow": "180s"}, NoEffect, "Did you mean autoscaling.knative.dev/window:"},
		"a rate":       {values{"max-scale-down-rate": "1.5"}, NoEffect, `config-autoscaler. For one Service, the class "headroom" has autoscaling.knative.dev/scale-down-velocity`},
		"zero":         {values{"enable-scale-to-zero": "false"}, NoEffect, "Did you mean autoscaling.knative.dev/min-scale:"},
		"cut short":    {values{"targetUtilization": "70"}, NoEffect, "Did you mean autoscaling.knative.dev/target-utilization-percentage:"},
		"a field":      {values{"containerConcurrency": "1"}, NoEffect, "Set spec.template.spec.containerConcurrency"},
		"cluster-wide": {values{"activator-capacity": "50"}, NoEffect, "config-autoscaler."},
	})
}
