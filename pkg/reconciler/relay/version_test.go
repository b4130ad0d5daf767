package relay

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/headroom-autoscaler/headroom/pkg/relay/attachment"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
	"github.com/headroom-autoscaler/headroom/pkg/version"
)

func (w *world) setServing(release string) {
	w.editDeployment(wiring.Autoscaler, func(d *appsv1.Deployment) { d.Labels = map[string]string{version.Label: release} })
}

func TestAnOldServingIsLeftAloneUntilItIsUpgraded(t *testing.T) {
	w := newWorld(t)
	w.setServing("1.20.3")
	for range 3 {
		if writes, err := w.pass(); len(writes) > 0 || err != nil {
			t.Fatalf("A pass gave %v, %v", writes, err)
		}
	}
	w.wantEvents("ServingTooOld")

	w.setServing("1.21.0")
	w.install()
}

func TestARelayThatIsAttachedToAnOldServingIsStillRescued(t *testing.T) {
	w := newWorld(t).install()
	w.setServing("1.20.3")
	w.run(time.Minute).want(attachment.Attached, wiring.Relay, 1)
	w.relayDown = true
	w.run(time.Minute).want(attachment.NoRelay, "autoscaler", 1)
}
