//go:build e2e

package e2e

import (
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// The packets are really dropped, as a mesh or a network policy would drop them. The kubelet's probes still pass.
func TestBlockedRelayIsDetachedAndNotAttached(t *testing.T) {
	p := &reportPath{Rig: rig.NewSerial(t), activators: 1}
	p.RequireLocal()
	if os.Geteuid() != 0 {
		t.Skip("needs root, for iptables")
	}
	p.awaitAttached()
	p.sleeperKPA, p.sleeper = p.newSleepers()
	rollouts := p.kpaRollouts()

	p.Logf("the activators cannot reach the relay")
	unblockReports := p.blockRelays("8080")
	p.awaitState("Blocked")
	p.Must(rig.Equal(p.selector(), "autoscaler"))
	p.sleeperKPA.Get("")

	p.Logf("nor can the controller, and it starts afresh")
	unblockFeed := p.blockRelays("8081")
	p.forgetAttachment()
	p.awaitState("Unreachable")
	p.Consistently(5*time.Second, "the relay detached", func() error { return rig.Equal(p.selector(), "autoscaler") })
	diagnosis, _ := p.CLI("doctor", "-n", p.Namespace).Output() // It fails.
	if !strings.Contains(string(diagnosis), "on port 8081 by headroom-controller") || strings.Contains(string(diagnosis), "deployment/autoscaler") {
		t.Errorf("doctor says:\n%s", diagnosis)
	}
	p.Must(rig.Equal(p.kpaRollouts(), rollouts))

	unblockReports()
	unblockFeed()
	p.Eventually("the selector to be switched", func() error { return rig.Equal(p.selector(), "headroom-relay") })
	// The stock autoscaler may have had its restart for this hour. This is what doctor then advises.
	p.kubectl("rollout", "restart", "deployment/activator")
	p.kubectl("rollout", "status", "deployment/activator", "--timeout=2m")
	p.awaitAttached()
	p.sleeper.Revision.WaitCondition("LoadKnown", corev1.ConditionTrue)
}

// blockRelays drops what other pods send to a port of the relays, until unblock is called or the test ends.
func (p *reportPath) blockRelays(port string) (unblock func()) {
	addresses := strings.Fields(p.kubectl("get", "pods", "--selector=app=headroom-relay", "--output=jsonpath={.items[*].status.podIP}"))
	iptables := func(verb string) {
		p.Run("hack/cluster", "run", "iptables", "--table", "mangle", verb, "FORWARD",
			"--destination", strings.Join(addresses, ","), "--protocol", "tcp", "--dport", port, "--jump", "DROP")
	}
	iptables("--append")
	unblock = sync.OnceFunc(func() { iptables("--delete") })
	p.T.Cleanup(unblock)
	return unblock
}

// forgetAttachment ends the controller's waits and back-offs, but for the hour between two restarts.
func (p *reportPath) forgetAttachment() {
	p.kubectl("annotate", "service", "headroom-stock-autoscaler", "scaling.headroom.dev/attachment-")
}

func (p *reportPath) awaitState(state string) {
	p.Eventually("the attachment to be "+state, func() error {
		service, err := p.Kube.CoreV1().Services(rig.ServingNamespace).Get(p.Ctx, "headroom-stock-autoscaler", metav1.GetOptions{})
		if err != nil {
			return err
		}
		return rig.Equal(service.Status.Conditions[0].Reason, state)
	})
}
