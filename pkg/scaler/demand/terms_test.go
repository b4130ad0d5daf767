package demand

import (
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/goal"
)

// tunedBench has ten pods for requests of a second, which a goal holds for five minutes.
func tunedBench() *bench {
	b := newBench(10)
	b.tuning = goal.Tuning{Set: true, Pods: 10, Load: 8, ServiceTime: 1, Drain: 60, Hold: 300}
	b.play(120, 8, 8)
	return b
}

func TestUnderAGoalABacklogBuysPodsOnlyOnceItIsLate(t *testing.T) {
	b := tunedBench()
	if d := b.play(1, 610, 10); d.Pods != 10 {
		t.Errorf("a backlog that the goal allows gives %+v", d)
	}
	// The queue stands, so the default would give each request a slot.
	b.tuning.Late = true
	if d := b.play(90, 610, 10); d.Pods != 20 || d.Need != 20 {
		t.Errorf("10 slots keep up, and 10 more drain it in a minute; got %+v", d)
	}
}

func TestUnderAGoalPodsOutlastASilenceUntilItsKeepAliveEnds(t *testing.T) {
	b := tunedBench()
	b.tuning.Pods = 1
	if d := b.play(200, 0, 0); d.Pods != 10 || d.Held != 9 {
		t.Errorf("within the hold: %+v", d)
	}
	b.tuning.Pods = 0
	if d := b.play(2, 0, 0); d.Pods != 0 || !b.idle() {
		t.Errorf("after the keep-alive: %+v", d)
	}
}

// pursuer feeds a Meter that has a goal, and two ready pods.
type pursuer struct {
	Meter
	now      time.Duration
	complete bool
}

func newPursuer(z Sizing) *pursuer {
	z.Goal = goal.Goal{Percentile: 95, Limit: time.Second}
	return &pursuer{Meter: NewMeter(0, z), complete: true}
}

func (p *pursuer) play(seconds int, inFlight, arrivals float64) (d Estimate) {
	for range seconds {
		p.now += time.Second
		p.Report(p.now, report("a", inFlight, arrivals))
		p.Expect(0, 20*time.Second)
		d = p.Demand(p.now, 2, p.complete)
	}
	return d
}

func TestAGoalLearnsFromPingsWhereThereIsNothingElse(t *testing.T) {
	p := newPursuer(oneAtATime)
	for range 20 {
		p.play(1, 0.1, 1)
		p.play(30, 0, 0)
	}
	if m := p.Memory(); m.Goal == nil || m.ServiceTime != 0 {
		t.Errorf("want a keep-alive to store, and no service time for real requests; got %+v", m)
	}
}

func TestAGoalMayFillEverySlotWhateverTheTarget(t *testing.T) {
	p := newPursuer(Sizing{Capacity: 2, Target: 1.4, Slots: 10, Window: time.Minute})
	p.play(1200, 12, 12)
	if d := p.play(30, 100, 12); d.Pods < 3 || d.Pods > 10 || d.Basis != ForGoal {
		t.Errorf("100 requests need at most ten pods of ten slots; got %+v", d)
	}
}

func TestWithASourceMissingAGoalStillFollowsARise(t *testing.T) {
	p := newPursuer(oneAtATime)
	p.play(1200, 1.5, 1.5)
	p.complete = false
	if d := p.play(10, 20, 20); d.Present < 20 {
		t.Errorf("got %+v", d)
	}
}

func TestAGoalHoldsThePodsThatAnotherLeaderOrdered(t *testing.T) {
	p := newPursuer(oneAtATime)
	p.play(1200, 1.5, 1.5)
	p.Restore(p.Memory(), 9)
	if d := p.play(10, 1.5, 1.5); d.Pods != 9 || d.Present > 3 {
		t.Errorf("10 s later: %+v", d)
	}
	if d := p.play(300, 1.5, 1.5); d.Pods > 3 {
		t.Errorf("after the hold: %+v", d)
	}
}

func TestAGoalTakesNoServiceTimeFromTheFirstFewOfAPile(t *testing.T) {
	v := serviceTime{paired: tally{busy: 10, completed: 10}}
	if few, pile := v.settled(3), v.settled(100); few != 1 || pile != 0 {
		t.Errorf("with three in flight it is %v s, and with a hundred %v s", few, pile)
	}
}
