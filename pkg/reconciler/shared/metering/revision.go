package metering

import (
	"cmp"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/workload"
	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/source/podstate"
	"github.com/headroom-autoscaler/headroom/pkg/usage"
	"github.com/headroom-autoscaler/headroom/pkg/usage/cost"
)

// revision is kept from a Revision's first pod or request, until it and its last pod have gone.
type revision struct {
	// uid is the Revision's, and account is where its real usage goes.
	uid     string
	mode    explain.Mode
	account usage.Account
	deleted bool

	pods usage.Pods
	gpus float64
	// traffic and guesses are the last Sample's, which was of epoch.
	traffic demand.Traffic
	guesses scaler.Guesses
	epoch   uint64
	pace    usage.Pace
	// model is nil unless it is in shadow.
	model *usage.Model

	counters Counters
	// ledAt is when it was last sampled as the leader.
	ledAt, usedAt time.Duration
}

// ServiceOf names what a Revision's usage is counted under.
func ServiceOf(pa *v1alpha1.PodAutoscaler) string {
	return cmp.Or(pa.Labels[serving.ServiceLabelKey], pa.Labels[serving.ConfigurationLabelKey], pa.Name)
}

// refresh reads the caches into v, which may be nil. It returns nil for a Revision that there is no call to count.
func (s *Sources) refresh(key engine.Key, v *revision) *revision {
	pa, err := s.PodAutoscalers.PodAutoscalers(key.Namespace).Get(key.Name)
	switch {
	case err != nil && v != nil:
		v.deleted = true
	case err != nil, s.Mode(pa) == explain.Other:
		return nil
	default:
		if uid, mode := pa.Labels[serving.RevisionUID], s.Mode(pa); v == nil || v.uid != uid || v.mode != mode {
			v = &revision{uid: uid, mode: mode}
		}
		v.deleted, v.account = false, usage.Account{Service: ServiceOf(pa), Class: pa.Class()}
	}
	v.count(s.Pods.Of(v.uid))
	if err == nil && v.counters.Resources == nil {
		if d, err := s.Deployments.Deployments(key.Namespace).Get(pa.Spec.ScaleTargetRef.Name); err == nil {
			v.gpus, v.counters.Resources = cost.GPUs(d.Spec.Template.Spec.Containers), extended(&d.Spec.Template.Spec)
		}
	}
	return v
}

func (v *revision) count(pods []*corev1.Pod) {
	c := workload.Count(&appsv1.Deployment{}, pods)
	v.pods = usage.Pods{Ready: c.Ready, Starting: c.Pending + c.Unready, Terminating: c.Terminating}
	for _, pod := range pods {
		// A pod that waits for a node holds nothing.
		if pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil && !podstate.Finished(pod) && pod.Status.Phase == corev1.PodPending {
			v.pods.Starting--
		}
	}
}

// extended is what a pod holds of the resources that Kubernetes itself does not define. It is never nil.
func extended(spec *corev1.PodSpec) []Resource {
	held := []Resource{}
	for name, amount := range workload.Requests(spec) {
		if strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix) {
			held = append(held, Resource{string(name), amount.AsApproximateFloat64()})
		}
	}
	return held
}
