//go:build e2e

package e2e

import (
	"fmt"
	"slices"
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
