//go:build e2e

package e2e

import (
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

func TestShadowDecidesAndWritesNothing(t *testing.T) {
	r := rig.New(t)
	// With no burst capacity the activator leaves the path, so the load must be scraped.
	svc := r.Service("shop").KPA().Set("min-scale", "1", "target", "20", "target-burst-capacity", "0").Create()
	svc.Revision.WaitServe()
	pods, began := svc.Revision.PodNames(), time.Now()
	waitSays(r, "explain shop", `1 pod, scaled by the KPA$`, `headroom-shadow=true`)

	svc.Revision.Annotate("headroom-shadow", "true", "scale-buffer", "2", "max-scale", "10")
	load := svc.Hold(3)
	waitSays(r, "explain shop --since 10m",
		`: 1 pod, scaled by the KPA; Headroom would have 3, decided by scale-buffer$`,
		`3 requests in flight: 1 pod needed, at 20 a pod`,
		`-> 3 +by scale-buffer`)
	waitSays(r, "list", `^shop-00001 +shadow +3 +1 +3 +1 +1 +1\.\.10 +Buffer `)
	load.Set(0)
	waitSays(r, "explain shop", `Headroom would have 2, decided by scale-buffer$`)

	svc.Revision.Annotate("headroom-shadow-", "", "scale-buffer-", "")
	waitSays(r, "list", `^No Revision`)

	if counts := svc.Revision.History().Since(began).Counts(); !slices.Equal(counts, []int{1}) {
		t.Errorf("the Deployment asked for %v, want only the KPA's 1", counts)
	}
	if now := svc.Revision.PodNames(); !slices.Equal(now, pods) {
		t.Errorf("the pods were %v, and are %v", pods, now)
	}
	deployment, err := r.Kube.AppsV1().Deployments(r.Namespace).Get(r.Ctx, svc.Revision.DeploymentName(), metav1.GetOptions{})
	r.Must(err)
	if record, ok := deployment.Annotations["scaling.headroom.dev/record"]; ok {
		t.Errorf("the Deployment has a record: %s", record)
	}
	if c := svc.Revision.PodAutoscaler().Status.GetCondition("Decided"); c != nil {
		t.Errorf("the PodAutoscaler has %+v", c)
	}
	for _, event := range r.Events(svc.Revision.Name) {
		if event.Source.Component == "headroom" {
			t.Errorf("Headroom sent the event %q", event.Message)
		}
	}
}
