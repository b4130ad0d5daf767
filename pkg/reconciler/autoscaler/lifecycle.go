package autoscaler

import (
	netv1alpha1 "knative.dev/networking/pkg/apis/networking/v1alpha1"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/internal/lifecycle"
)

// The Active condition has the KPA's reasons, as tools look for them.
const (
	reasonQueued    = "Queued"
	reasonNoTraffic = "NoTraffic"
	reasonTimedOut  = "TimedOut"
)

// markLifecycle sets the status that Serving reads. Its messages hold no
// figure: a new message would reset the condition's transition time.
func markLifecycle(s *v1alpha1.PodAutoscalerStatus, sks *netv1alpha1.ServerlessService, out *outcome) {
	s.DesiredScale, s.ActualScale = &out.Replicas, &out.census.Ready
	s.ServiceName, s.MetricsServiceName = sks.Status.ServiceName, sks.Status.PrivateServiceName
	if sks.IsReady() {
		s.MarkSKSReady()
	} else {
		s.MarkSKSNotReady(sks.Status.GetCondition(netv1alpha1.ServerlessServiceConditionReady).GetMessage())
	}
	if out.Initialized && s.ServiceName != "" {
		s.MarkScaleTargetInitialized()
	}

	switch {
	case out.Phase == lifecycle.TimedOut:
		s.MarkInactive(reasonTimedOut, "No pod became ready within the progress deadline.")
	// Serving fails a Revision that is inactive before it is initialized.
	case out.Phase == lifecycle.Activating || !s.IsScaleTargetInitialized():
		s.MarkActivating(reasonQueued, "Requests wait while pods start.")
	case out.Phase == lifecycle.Active:
		s.MarkActive()
	default:
		s.MarkInactive(reasonNoTraffic, "No request is coming in.")
	}
}
