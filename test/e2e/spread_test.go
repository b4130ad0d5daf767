//go:build e2e

package e2e

import (
	"regexp"
	"testing"

	corev1 "k8s.io/api/core/v1"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// The activator gives a pod 300 ms to answer its probe, and then tries the cluster IP. With one pod, that
// try joins the readiness check that is under way, and passes: the activator concludes that a mesh hides the pods.
func TestRequestsQueuedBesideIdlePodsAreReported(t *testing.T) {
	r := rig.New(t)
	if mode := r.Run("kubectl", "-n", rig.ServingNamespace, "get", "configmap", "config-network", "-o", "jsonpath={.data.mesh-compatibility-mode}"); mode != "" && mode != "auto" {
		t.Skip("needs Serving's default mesh-compatibility-mode")
	}
	svc := r.Service("shop").Concurrency(1).Set("min-scale", "1", "max-scale", "3").With(func(s *servingv1.Service) {
		s.Spec.Template.Spec.GetContainer().ReadinessProbe = &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/?sleep=450ms"}},
			PeriodSeconds: 1, TimeoutSeconds: 5, FailureThreshold: 3,
		}
	}).Create()
	// The activator escapes if its probe happens to join a check of the kubelet's. Each Revision is a new try.
	r.Eventually("an activator to use the cluster IP", func() error {
		svc.Get("")
		fellBack := usesClusterIP(r, svc.Revision)
		if !fellBack {
			svc.Edit()
			svc.WaitReady()
		}
		return rig.Equal(fellBack, true)
	})
	waitDiagnosis(r, map[string]string{})

	// Three callers never need more than three pods, so none would wait if each were given a free one.
	svc.Revision.Annotate("min-scale", "3")
	svc.Revision.WaitPods(3)
	load := svc.Hold(3)
	r.Eventually("RequestsSpread=False", func() error {
		if len(load.Replies()) == 3 { // The cluster IP picked three different pods. New connections pick again.
			load.Set(0)
			load.Set(3)
		}
		return rig.Equal(svc.Revision.PodAutoscaler().Status.GetCondition("RequestsSpread").IsFalse(), true)
	})
	if served := len(load.Replies()); served == 3 {
		t.Error("it reports a wait, but every caller has a pod")
	}
	svc.Revision.WaitEvent("QueuedBesideRoom")
	waitSays(r, "explain shop -n "+r.Namespace, "Requests wait in full pods while others have room")
	waitDiagnosis(r, map[string]string{"mesh-mode": "warning"})
}

// usesClusterIP reads the activators' log, the only place where Serving tells.
func usesClusterIP(r *rig.Rig, v *rig.Revision) bool {
	r.T.Helper()
	log := r.Run("kubectl", "-n", rig.ServingNamespace, "logs", "--selector=app=activator", "--tail=-1", "--since=2m")
	return regexp.MustCompile(`clusterIP = [^<].*"` + r.Namespace + "/" + v.Name + `"`).MatchString(log)
}
