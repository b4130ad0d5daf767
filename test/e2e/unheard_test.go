//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// cutFeed drops what the relays send to the controllers, as a NetworkPolicy would.
func cutFeed(r *rig.Rig) (restore func()) {
	rule := func(verb string) {
		r.Run("hack/cluster", "run", "iptables", "--wait", "--table", "raw", verb, "PREROUTING", "--protocol", "tcp", "--source-port", "8081", "--jump", "DROP")
	}
	rule("--insert")
	restore = sync.OnceFunc(func() { rule("--delete") })
	r.T.Cleanup(restore)
	return restore
}

func TestUnheardRevisionsStillGrow(t *testing.T) {
	r := rig.NewSerial(t)
	r.RequireLocal()
	// The activator never leaves the path, so it alone knows of the requests that wait.
	svc := r.Service("shop").Concurrency(2).Set("target-burst-capacity", "-1", "target-utilization-percentage", "100").Create()
	load := svc.Hold(1)
	load.WaitServed(1)
	v := svc.Revision
	v.WaitCondition("LoadKnown", corev1.ConditionTrue)

	restore := cutFeed(r)
	r.Must(rig.Equal(v.WaitCondition("LoadKnown", corev1.ConditionFalse).Reason, "ActivatorsUnheard"))
	r.Must(rig.Equal(v.Replicas(), 1))
	rose := time.Now()
	load.Set(5)
	load.WaitServed(5)
	r.Logf("MEASURED all five were served after %s", time.Since(rose).Round(100*time.Millisecond))
	r.Must(rig.Equal(v.WaitCondition("LoadKnown", corev1.ConditionFalse).Reason, "ActivatorsUnheard"))
	r.Eventually("two steps", func() error {
		if counts := v.History().Since(rose).Counts(); !slices.Equal(counts, []int{1, 2, 3}) {
			return fmt.Errorf("it asked for %v", counts)
		}
		return nil
	})

	restore()
	v.WaitCondition("LoadKnown", corev1.ConditionTrue)
}

// A hung activator turns unready and loses its socket, just as one does that cannot reach the relay.
func TestHungActivatorChangesNothing(t *testing.T) {
	p := &reportPath{Rig: rig.NewSerial(t), activators: 1}
	p.RequireLocal()
	p.awaitAttached()
	t.Cleanup(p.backToOneActivator) // By then no request is open.
	sleeper := p.Service("sleeper").Set("initial-scale", "0").Create()
	busy := p.Service("busy").Set("target-burst-capacity", "-1").Create()
	busy.Hold(1).WaitServed(1)
	rollouts := p.kpaRollouts()
	unchanged := func() error {
		return errors.Join(rig.Equal(p.selector(), "headroom-relay"),
			rig.Equal(fmt.Sprintf("sleeper %d, busy %d", sleeper.Revision.Replicas(), busy.Revision.Replicas()), "sleeper 0, busy 1"))
	}
	awaitReady := func(n int) {
		p.Eventually(fmt.Sprint(n, " ready activators"), func() error { return rig.Equal(len(p.ReadyPodsOf(rig.ServingNamespace, "activator")), n) })
	}

	p.Logf("the only activator hangs")
	activator := p.ReadyPodsOf(rig.ServingNamespace, "activator")[0]
	resume := sync.OnceFunc(func() { p.Signal(rig.ServingNamespace, activator, "CONT") })
	defer resume()
	p.Signal(rig.ServingNamespace, activator, "STOP")
	p.Consistently(36*time.Second, "the relay and the counts as they were", unchanged)
	awaitReady(0)

	p.Logf("every ready activator is heard, and the leader changes")
	p.Scale(rig.ServingNamespace, "activator", 2)
	leader, _ := p.WaitLeader()
	p.Run("kubectl", "-n", rig.SystemNamespace, "delete", "pod", leader, "--wait=false")
	awaitReady(1)
	// That outlasts a window and the grace period.
	p.Consistently(18*time.Second, "the relay and the counts as they were", unchanged)
	p.Must(rig.Equal(busy.Revision.WaitCondition("LoadKnown", corev1.ConditionFalse).Reason, "ActivatorsUnheard"))

	resume()
	p.activators = 2
	p.awaitAttached()
	sleeper.Revision.WaitCondition("LoadKnown", corev1.ConditionTrue)
	p.Must(rig.Equal(sleeper.Revision.History().Max(), 0))
	p.Eventually("the activator to be back in the request path", func() error {
		return rig.Equal(p.endpoints(sleeper.Revision.Name), 2)
	})
	sleeper.Get("")
	p.Must(rig.Equal(p.kpaRollouts(), rollouts))
}

// backToOneActivator kills the others, which would drain for most of a minute.
func (p *reportPath) backToOneActivator() {
	p.Scale(rig.ServingNamespace, "activator", 1)
	names := func(filter string) []string {
		return strings.Fields(p.kubectl("get", "pods", "--selector=app=activator", "--output=jsonpath={.items["+filter+"].metadata.name}"))
	}
	const leaving = "?(@.metadata.deletionTimestamp)"
	p.Eventually("the others to leave", func() error { return rig.Equal(len(names("*"))-len(names(leaving)), 1) })
	for _, name := range names(leaving) {
		p.Signal(rig.ServingNamespace, name, "KILL")
	}
	p.Eventually("one activator", func() error { return rig.Equal(len(names("*")), 1) })
	p.activators = 1
	p.awaitAttached()
}
