//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

func waitBlocked(r *rig.Rig, v *rig.Revision, reason string, words ...string) {
	r.T.Helper()
	r.Eventually(v.Name+" blocked by "+reason, func() error {
		c := v.WaitCondition("PodsObtained", corev1.ConditionFalse)
		for _, word := range words {
			if !strings.Contains(c.Message, word) {
				return fmt.Errorf("it says %q", c.Message)
			}
		}
		return rig.Equal(c.Reason, reason)
	})
	v.WaitEvent(reason)
}

func TestQuotaIsNamedAndBlocksNoRollout(t *testing.T) {
	r := rig.New(t)
	r.SetQuota("pods", "2")
	// It becomes Ready with no room for its buffer.
	svc := r.Service("app").Concurrency(1).Set("min-scale", "2", "scale-buffer", "3").Create()
	svc.Hold(3)
	waitBlocked(r, svc.Revision, "QuotaExceeded", "2 of 6 pods ready", "exceeded quota: team")
	svc.Revision.StaysAt(6, 8*time.Second)
}

func TestUnschedulablePodsAreNamedAndRecover(t *testing.T) {
	r := rig.New(t)
	r.RequireLocal()
	const device = "example.com/late-device"
	svc := r.Service("app").Set("min-scale", "2", "serving.knative.dev/progress-deadline", "5s").With(func(s *servingv1.Service) {
		s.Spec.Template.Spec.Containers[0].Resources.Limits = corev1.ResourceList{device: resource.MustParse("1")}
	}).Submit()
	v := svc.Revision
	waitBlocked(r, v, "Unschedulable", "0 of 2 pods ready", "Insufficient "+device)

	// Serving fails the Revision and calls it unreachable. It is still routed, so its floor stays.
	r.Eventually("Serving's verdict", func() error { return rig.Equal(v.PodAutoscaler().Spec.Reachability, "Unreachable") })
	v.StaysAt(2, 35*time.Second)

	r.Advertise(device, 2)
	v.WaitPods(2)
	v.WaitCondition("PodsObtained", corev1.ConditionTrue)
	svc.WaitReady()
	r.Must(rig.Equal(svc.Get("").Revision, v.Name))
}

func TestFailedImagePullIsNamed(t *testing.T) {
	r := rig.New(t)
	name, _, _ := strings.Cut(r.Image, "@")
	missing := name + "@sha256:" + strings.Repeat("0", 64)
	svc := r.Service("app").With(func(s *servingv1.Service) { s.Spec.Template.Spec.Containers[0].Image = missing }).Submit()
	waitBlocked(r, svc.Revision, "ImagePullFailed", "0 of 1 pod ready", name)
}
