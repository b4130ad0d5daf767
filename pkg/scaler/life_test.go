package scaler

import (
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// alone steps a Service of one.
func alone(s *Scaler, now time.Duration, w World) Plan {
	m := &Member{Scaler: s, World: w}
	new(Service).Step(now, &Snapshot{Members: []*Member{m}})
	return m.Plan
}

// Serving takes a Revision that reaches its initial scale for a healthy one, and would route to it.
func TestARevisionDoesNotBecomeReadyByLosingItsFirstPod(t *testing.T) {
	for name, c := range map[string]struct {
		by    rules.Overrides
		world World
	}{
		"failed, to a Stop":            {rules.Overrides{Stop: "halt"}, World{Failed: true}},
		"failed, to a newer Revision":  {rules.Overrides{}, World{Failed: true, Unrouted: true}},
		"untried, to a Stop":           {rules.Overrides{Stop: "halt"}, World{Unrouted: true}},
		"untried, to a newer Revision": {rules.Overrides{}, World{Unrouted: true}},
	} {
		settings := *newQueueing().Settings()
		settings.Policy = rules.Policy{Initial: 1, By: c.by}
		s := New(0, settings, 0)
		for now := time.Duration(0); now < 2*settings.Lifecycle.ProgressDeadline; now += time.Minute {
			if p := alone(s, now, c.world); p.Initialized {
				t.Fatalf("%s: it is ready after %v", name, now)
			}
		}
	}
}

func TestAnUntriedRevisionSleepsUntilItIsWantedAndThenHasItsWholeDeadline(t *testing.T) {
	pinned := &rollout.Route{Present: rollout.Split{"old": 100}, Pinned: rollout.Split{"old": 100}}
	for name, canary := range map[string]bool{"for traffic": false, "as a canary": true} {
		settings := *newQueueing().Settings()
		settings.Policy = rules.Policy{Initial: 1}
		s, deadline := New(0, settings, 0), settings.Lifecycle.ProgressDeadline
		for _, now := range []time.Duration{0, 3 * deadline} {
			if p := alone(s, now, World{Unrouted: true}); p.Phase != lifecycle.Activating || !p.Asleep {
				t.Fatalf("%s: after %v its phase is %d, and asleep is %t", name, now, p.Phase, p.Asleep)
			}
		}
		var service Service
		m := &Member{Name: "new", Scaler: s, World: World{Unrouted: canary}}
		snapshot, p := &Snapshot{Members: []*Member{m}}, &m.Plan
		if canary {
			snapshot.Route, snapshot.Revisions = pinned, []rollout.Revision{{Name: "old", Initialized: true}, {Name: "new"}}
		}
		for _, now := range []time.Duration{9 * deadline, 10 * deadline} {
			service.Step(now, snapshot)
			if s.Scaled(now, p.Replicas); p.Replicas != 1 || p.Phase != lifecycle.Activating || p.Initialized {
				t.Fatalf("%s: after %v it has %d pods in phase %d, and ready is %t", name, now, p.Replicas, p.Phase, p.Initialized)
			}
		}
		if service.Step(12*deadline, snapshot); p.Phase != lifecycle.TimedOut {
			t.Errorf("%s: its pod may take for ever", name)
		}
	}
}
