package explain

import (
	"cmp"

	"k8s.io/utils/ptr"
	"knative.dev/pkg/apis"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// DecidedCondition is on every PodAutoscaler that Headroom has taken up. Its reason is the rule that set the count.
const DecidedCondition apis.ConditionType = "Decided"

// ModeOf returns Headroom's part in scaling a PodAutoscaler's Revision.
func ModeOf(pa *v1alpha1.PodAutoscaler, d annotation.Defaults) Mode {
	switch {
	case pa.Class() == annotation.Class:
		return Live
	case annotation.Shadowed(pa.Annotations, d):
		return Shadow
	}
	return Other
}

// InferenceServiceLabel is on all that KServe makes for an InferenceService, and gives its name.
const InferenceServiceLabel = "serving.kserve.io/inferenceservice"

// Asks reports whether an inquiry about a name covers a PodAutoscaler. An empty name covers all.
func Asks(name string, pa *v1alpha1.PodAutoscaler) bool {
	return name == "" || name == pa.Name || name == pa.Labels[serving.ServiceLabelKey] || name == pa.Labels[serving.ConfigurationLabelKey] ||
		name == pa.Labels[InferenceServiceLabel]
}

// Stored returns what a PodAutoscaler says by itself, with no live figure. It cannot tell that a default shadows it.
func Stored(pa *v1alpha1.PodAutoscaler) Revision {
	r := Revision{
		Namespace: pa.Namespace, Name: pa.Name, Class: pa.Class(), Mode: ModeOf(pa, annotation.Defaults{}),
		Service: cmp.Or(pa.Labels[serving.ServiceLabelKey], pa.Labels[serving.ConfigurationLabelKey]),
		// Serving also calls a routed Revision unreachable once it has failed.
		Unrouted: pa.Spec.Reachability == v1alpha1.ReachabilityUnreachable && pa.Status.IsScaleTargetInitialized(),
		Pods:     Pods{Requested: max(ptr.Deref(pa.Status.DesiredScale, 0), 0), Ready: ptr.Deref(pa.Status.ActualScale, 0)},
	}
	if decided := pa.Status.GetCondition(DecidedCondition); decided != nil && r.Mode == Live {
		r.Rule = decided.Reason
	}
	r.Problems = problemsOf(pa)
	return r
}
