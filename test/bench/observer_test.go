//go:build e2e

package bench

import (
	"encoding/json"
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

var observed = flag.Int("observed", 100, "busy Revisions, of four pods each, that an observer shadows beside the sleeping ones")

// TestObserver measures mode observe and the KPA at once, on one fleet that the KPA scales.
func TestObserver(t *testing.T) {
	r := rig.NewSerial(t)
	r.RequireLocal()
	mould := newMould(r)
	t.Cleanup(r.Install)
	r.Run("kubectl", "--namespace", rig.SystemNamespace, "set", "env", "deployment/"+rig.Controller, "MODE=observe")
	r.Run("kubectl", "--namespace", rig.SystemNamespace, "rollout", "status", "deployment/"+rig.Controller)
	m, counts := freshMeter(r), watchCounts(r)
	f := newFleet(r, mould, *sleeping+*observed)
	busy, asleep := f.members[:*observed], f.members[*observed:]
	f.addPods(r, busy)
	pods, a := startProxies(r, false), newActivator(r, kpa)
	for _, member := range busy {
		a.set(member.key, pods.load(false))
	}
	f.assign(r, kpa, asleep, state{activators: 3}, counts)
	f.assign(r, kpa, busy, state{pods: podsEach, activators: 7}, counts)
	settle(r, 10*time.Second)

	cpu, memory := m.measure(r, *measureFor)
	what := fmt.Sprintf("Observing %d sleeping and %d busy", len(asleep), len(busy))
	for measure, f := range map[string]figures{": CPU (millicores)": cpu, ": memory (MiB)": memory.over(nil, 1024)} {
		record(r, headroom, what+measure+", both controllers", f[m[controllerPart][0]]+f[m[controllerPart][1]])
		record(r, kpa, what+measure+", both controllers", f[m[kpaPart][0]])
	}

	// An observer that did not see the load would be cheap too.
	var answer struct {
		Revisions []struct{ Decision struct{ Desired int } }
	}
	output, err := r.CLI("explain", busy[0].key.Name, "-n", busy[0].key.Namespace, "-o", "json").Output()
	r.Must(err)
	r.Must(json.Unmarshal(output, &answer))
	r.Must(rig.Equal(answer.Revisions[0].Decision.Desired, podsEach))
}
