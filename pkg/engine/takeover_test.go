package engine

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/engine/record"
	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// successor drives one revision second by second. Nothing carries out its plans.
type successor struct {
	*revision
	seen Observation
	now  time.Duration
}

// newSuccessor finds seven ready pods and a record, and does not lead yet.
func newSuccessor(now time.Duration, policy rules.Policy, text string) *successor {
	s := &successor{now: now, seen: Observation{
		Settings: scaler.Settings{
			Sizing:    demand.Sizing{Target: 1, Capacity: 1, Window: 6 * time.Second},
			Policy:    policy,
			Lifecycle: lifecycle.Config{BurstCapacity: -1},
		},
		World:  scaler.World{Ready: 7},
		Found:  scaler.Found{Phase: lifecycle.Active, Initialized: true},
		Target: Target{Replicas: 7, Record: text},
	}}
	s.revision = newRevision(Key{}, &s.seen, wallAt(now))
	s.observe(wallAt(now), &s.seen, false)
	return s
}

func wallAt(now time.Duration) record.Clock {
	return record.Clock{Now: now, Wall: time.Unix(1_800_000_000, 0).Add(now)}
}

func (s *successor) lead() { s.observe(wallAt(s.now), &s.seen, true) }

// runUntil returns the count that is planned at the end.
func (s *successor) runUntil(end time.Duration, inFlight float64) int32 {
	for ; s.now < end; s.now += time.Second {
		s.Report(s.now, observe.Report{Source: "activator", Concurrency: inFlight})
		new(scaler.Service).Step(s.now, &scaler.Snapshot{Members: []*scaler.Member{&s.Member}})
	}
	return s.Plan.Replicas
}

func TestAPeakThatNoRecordHoldsKeepsItsDelay(t *testing.T) {
	highs := rules.Window{Now: 1, Past: []rules.Lapse{{Pods: 7, Until: 0}}}
	text := record.Encode(&record.Record{Replicas: 7, Memory: scaler.Memory{Highs: &highs}}, wallAt(0))
	s := newSuccessor(0, rules.Policy{DownDelay: 15 * time.Minute}, text)

	// The API server is away from minute 10 to 14, and the load comes and goes.
	s.runUntil(10*time.Minute, 1)
	s.runUntil(12*time.Minute, 7)
	s.runUntil(14*time.Minute, 1)
	s.lead()
	if got := s.runUntil(27*time.Minute, 1); got != 7 {
		t.Errorf("15 minutes after the peak: %d pods, want 7", got)
	}
	if got := s.runUntil(28*time.Minute, 1); got != 1 {
		t.Errorf("16 minutes after the peak: %d pods, want 1", got)
	}
}

func TestTheHoldForALostRecordSurvivesARestart(t *testing.T) {
	policy := rules.Policy{Down: rules.Velocity{Rules: []rules.Rule{{Amount: 1, Period: 10 * time.Minute}}}}
	first := newSuccessor(0, policy, "{")
	first.lead()
	first.runUntil(time.Minute, 1)
	text := record.Encode(&record.Record{Replicas: 7, Memory: first.Memory(first.now, 7)}, wallAt(first.now))

	second := newSuccessor(2*time.Minute, policy, text)
	second.lead()
	if got := second.runUntil(10*time.Minute, 1); got != 7 {
		t.Errorf("within a period of the loss: %d pods, want 7", got)
	}
	if got := second.runUntil(10*time.Minute+5*time.Second, 1); got != 6 {
		t.Errorf("after it: %d pods, want 6", got)
	}
	if lost := second.Memory(second.now, 7).LostAt; lost != nil {
		t.Errorf("the next record would still say that one was lost at %s", *lost)
	}
}

func TestShortLivedLeadersDoNotProlongADelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 7, func(s *scaler.Settings) {
			s.Sizing.Window, s.Policy.DownDelay, s.Policy.Min = 6*time.Second, 2*time.Minute, 1
		})
		p := api.start(true)
		api.setLoad(7)
		api.pass(time.Minute, p)
		api.setLoad(0)

		// Each standby listens for a while, and then leads for three seconds.
		for range 8 {
			p.kill()
			p = api.start(false)
			api.pass(10*time.Second, p)
			api.with(func() { p.leads = true })
			api.pass(3*time.Second, p)
		}
		api.wantReplicas(7)
		api.pass(40*time.Second, p)
		api.wantReplicas(1)
	})
}
