package demand

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/goal"
)

const (
	// statusEvery is how often a goal's Status is summed up afresh.
	statusEvery = 5 * time.Second
	// blindAfter is the seconds with a source missing after which the default terms apply again.
	blindAfter = 5
)

// pursuit is a Meter's goal, and the Tuner that keeps it.
type pursuit struct {
	goal goal.Goal
	// tuner is nil until there are pods or requests, and while there is no goal. learned is then all that is kept.
	tuner   *goal.Tuner
	learned goal.Memory
	// kept is the pods that the next tuner begins with.
	kept int32
	// upTo is the end of the last second that it was given, and blindFor counts incomplete ones.
	upTo     time.Duration
	blindFor int
	// status is never changed, only replaced, as Plans that are handed out point to it.
	status   *goal.Status
	statusAt time.Duration
	// spent is the Meter's own, as of the last second.
	spent   float64
	timings timings
}

// pursue takes up or drops the goal of the Sizing, and gives the estimator its terms.
func (m *Meter) pursue() {
	g := m.sizing.Goal
	if m.pursuit == nil {
		if !g.IsSet() {
			return
		}
		m.pursuit = &pursuit{}
	}
	p := m.pursuit
	if p.goal != g {
		*p = pursuit{goal: g, learned: p.memory()}
	}
	if p.tuner == nil && g.IsSet() && (m.ready > 0 || len(m.sources) > 0) {
		p.tuner, p.upTo, p.spent = goal.New(g, p.learned), m.opened, m.spent
		p.tuner.Keep(p.kept)
	}
	m.estimator.tuning = p.tuning()
}

// tuning is the zero value with no tuner. One that is told nothing only keeps its pods.
func (p *pursuit) tuning() goal.Tuning {
	if p.tuner == nil {
		return goal.Tuning{}
	}
	t := p.tuner.Tuning()
	if p.blindFor >= blindAfter {
		t.Set, t.Kept = false, max(t.Kept, t.Pods)
	}
	return t
}

// tuned is the Sizing for the estimator. A goal may fill every slot of a pod.
func (m *Meter) tuned() Sizing {
	z := m.sizing
	if m.estimator.tuning.Set {
		z.Capacity = z.slots()
	}
	return z
}

// running returns the pursuit if it has a tuner, and otherwise nil.
func (m *Meter) running() *pursuit {
	if m.pursuit == nil || m.pursuit.tuner == nil {
		return nil
	}
	return m.pursuit
}

// standing is how requests stand against the goal, or nil.
func (p *pursuit) standing() *goal.Status {
	if p == nil {
		return nil
	}
	return p.status
}

// pressure is a latency goal's limit on the arrivals for each pod.
func (m *Meter) pressure() pressure {
	return pressure{m.estimator.tuning.Pressure, m.estimator.tuning.Probing}
}

// tune tells the tuner what the observer made of a second, in which some requests waited for ready pods.
func (m *Meter) tune(s second, joined, waiting float64, ready int32) {
	p, o, z := m.pursuit, &m.estimator.observer, m.sizing
	if m.opened > p.upTo {
		p.tuner.Skip(m.opened - p.upTo)
	}
	learned, onPods := m.filling.memory(), m.spent-p.spent-waiting
	if p.upTo, p.spent = m.opened+time.Second, m.spent; ready == 0 {
		onPods = 0
	}
	if p.blindFor++; s.complete {
		p.blindFor = 0
		p.tuner.Observe(goal.Pod{Slots: z.slots(), Alone: z.Slots == 1, StartTime: o.supply.expected()}, goal.Second{
			Arrivals: s.arrivals, InFlight: s.concurrency, Waiting: waiting, Ready: ready, Busy: onPods,
			Joined: joined, ServiceTime: o.serviceTime.settled(s.concurrency),
			Capacity: learned.Capacity, Answer: learned.Answer.Seconds(), Futile: m.filling.finding(z, ready).Futile,
			Wanted: m.wanted, Paced: m.filling.paced, Binds: m.filling.binds,
		})
	}
	if m.estimator.tuning = p.tuning(); p.status == nil || m.opened-p.statusAt >= statusEvery || p.tuner.Idle() {
		status := p.tuner.Status()
		p.status, p.statusAt = &status, m.opened
	}
}

func (p *pursuit) memory() goal.Memory {
	if p.tuner == nil {
		return p.learned
	}
	return p.tuner.Memory()
}

// goalMemory is nil if nothing has been learned.
func (m *Meter) goalMemory() *goal.Memory {
	if m.pursuit == nil {
		return nil
	}
	if learned := m.pursuit.memory(); learned.IsSet() {
		return &learned
	}
	return nil
}

// restoreGoal starts over from what was learned elsewhere, unless more has been seen here.
// Either way, it holds the pods that were ordered there.
func (m *Meter) restoreGoal(learned *goal.Memory, pods int32) {
	switch p := m.running(); {
	case learned == nil || learned.Goal != m.sizing.Goal:
	case p != nil && (p.tuner.Proven() || p.learned == *learned):
		p.tuner.Keep(pods)
		p.tuner.Adopt(learned.Pressure)
		m.estimator.tuning = p.tuning()
	default:
		m.pursuit = &pursuit{goal: learned.Goal, learned: *learned, kept: pods}
		if rule := &m.pursuit.learned.Rule; rule.Pods > 0 && rule.Slots == 0 {
			rule.Slots = m.sizing.slots()
		}
	}
}
