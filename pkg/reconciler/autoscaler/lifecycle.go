package autoscaler

import (
	netv1alpha1 "knative.dev/networking/pkg/apis/networking/v1alpha1"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/workload"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
)

// The Active condition has the KPA's reasons, as tools look for them.
const (
	reasonQueued    = "Queued"
	reasonNoTraffic = "NoTraffic"
	reasonTimedOut  = explain.TimedOut
)

// markLifecycle sets the status that Serving reads. Its messages hold no
// figure: a new message would reset the condition's transition time.
func markLifecycle(s *v1alpha1.PodAutoscalerStatus, sks *netv1alpha1.ServerlessService, out *outcome) {
	s.DesiredScale, s.ActualScale = &out.Replicas, &out.census.Ready
	if out.Unwritten.Cause != "" {
		s.DesiredScale = &out.Unwritten.Replicas // Readers take it for the Deployment's count.
	}
	s.ServiceName, s.MetricsServiceName = sks.Status.ServiceName, sks.Status.PrivateServiceName
	if sks.IsReady() {
		s.MarkSKSReady()
	} else {
		s.MarkSKSNotReady(sks.Status.GetCondition(netv1alpha1.ServerlessServiceConditionReady).GetMessage())
	}
	if out.Initialized && routable(sks, out.census.Ready) {
		s.MarkScaleTargetInitialized()
	}

	switch {
	case out.Phase == lifecycle.TimedOut:
		markTimedOut(s, out.census.Block)
	// Serving fails a Revision that is inactive before it is initialized.
	case out.Phase == lifecycle.Activating || !s.IsScaleTargetInitialized():
		s.MarkActivating(reasonQueued, "Requests wait while pods start.")
	case out.Phase == lifecycle.Active:
		s.MarkActive()
	default:
		s.MarkInactive(reasonNoTraffic, "No request is coming in.")
	}
}

// routable reports whether a Revision's Service leads to its pods, or with none, to the activators.
// Serving moves the traffic without looking, and names the Service before it has endpoints.
func routable(sks *netv1alpha1.ServerlessService, ready int32) bool {
	serving := sks.Status.GetCondition(netv1alpha1.ServerlessServiceConditionReady).IsTrue()
	proxied := sks.Status.GetCondition(netv1alpha1.ActivatorEndpointsPopulated).IsTrue()
	return sks.Status.ServiceName != "" && (serving || ready == 0 && proxied)
}

// markTimedOut keeps its first message, which outlasts the pods that showed the cause.
func markTimedOut(s *v1alpha1.PodAutoscalerStatus, block workload.Block) {
	message := "No pod became ready within the progress deadline."
	if old := s.GetCondition(v1alpha1.PodAutoscalerConditionActive); old.IsFalse() && old.Reason == reasonTimedOut {
		message = old.Message
	} else if block.Reason != "" {
		message = "No pod became ready within the progress deadline: " + block.Detail
	}
	s.MarkInactive(reasonTimedOut, message)
}
