package demand

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/goal"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

const (
	// statusEvery is how often a goal's Status is summed up afresh.
	statusEvery = 5 * time.Second
	// blindAfter is the seconds with a source missing after which the default estimator may add pods too.
	blindAfter = 5
)

// pursuit is a Meter's second estimator, which keeps a goal.
type pursuit struct {
	goal goal.Goal
	// estimator is nil until there are pods or requests, and while there is no goal. learned is then all that is kept.
	estimator *goal.Estimator
	learned   goal.Memory
	// kept is the pods that the next estimator begins with.
	kept      int32
	startTime time.Duration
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

// Pursue takes up or drops the goal of the Sizing, for pods that take startTime to start; 0 is not measured.
func (m *Meter) Pursue(startTime time.Duration) {
	g := m.sizing.Goal
	if m.pursuit == nil {
		if !g.IsSet() {
			return
		}
		m.pursuit = &pursuit{}
	}
	p := m.pursuit
	if p.startTime = startTime; startTime == 0 {
		p.startTime = observe.AssumedStart
	}
	if p.goal != g {
		*p = pursuit{goal: g, learned: p.memory(), startTime: p.startTime}
	}
	if p.estimator == nil && g.IsSet() && (m.ready > 0 || len(m.sources) > 0) {
		p.estimator, p.upTo, p.spent = goal.New(g, p.learned), m.opened, m.spent
		p.estimator.Keep(p.kept)
	}
}

// running returns the pursuit if it has an estimator, and otherwise nil.
func (o *observers) running() *pursuit {
	if o.pursuit == nil || o.pursuit.estimator == nil {
		return nil
	}
	return o.pursuit
}

// pressure is a latency goal's limit on the arrivals for each pod.
func (o *observers) pressure() (p pressure) {
	if pursuit := o.running(); pursuit != nil {
		estimate := pursuit.estimator.Estimate()
		p = pressure{estimate.Pressure, estimate.Probing}
	}
	return p
}

// observe takes in the second that began at a time.
func (p *pursuit) observe(at time.Duration, z Sizing, s goal.Second, complete bool) {
	if at > p.upTo {
		p.estimator.Skip(at - p.upTo)
	}
	p.upTo = at + time.Second
	if p.blindFor++; complete {
		p.blindFor = 0
		p.estimator.Observe(goal.Pod{Slots: z.slots(), Alone: z.Slots == 1, StartTime: p.startTime}, s)
	}
	if p.status == nil || at-p.statusAt >= statusEvery || p.estimator.Idle() {
		status := p.estimator.Status()
		p.status, p.statusAt = &status, at
	}
}

// choose returns the Estimate of the estimator that the settings ask for, given the default one's.
func (m *Meter) choose(byDefault Estimate) Estimate {
	p := m.running()
	if p == nil {
		return byDefault
	}
	estimate, d := p.estimator.Estimate(), byDefault
	d.Goal = p.status
	if estimate.Learning || p.blindFor >= blindAfter {
		if estimate.Pods <= d.Pods {
			return d
		}
		d.Held += estimate.Pods - d.Pods
		d.Pods, d.Lasting, d.Basis = estimate.Pods, max(d.Lasting, estimate.Wanted), ForGoal
		return d
	}
	// A request gets its pod at once, though the estimator hears of it only when its second is over.
	awake := min(1, d.Need)
	d.Pods, d.Present = max(estimate.Pods, awake), max(estimate.Wanted, awake)
	d.Need = min(d.Need, d.Pods)
	d.Present = max(d.Present, d.Need)
	d.Lasting = d.Present
	d.Mean, d.Peak, d.Held, d.Basis = estimate.Load, d.Need, d.Pods-d.Present, ForGoal
	return d
}

func (p *pursuit) memory() goal.Memory {
	if p.estimator == nil {
		return p.learned
	}
	return p.estimator.Memory()
}

// goalMemory is nil if nothing has been learned.
func (o *observers) goalMemory() *goal.Memory {
	if o.pursuit == nil {
		return nil
	}
	if learned := o.pursuit.memory(); learned.IsSet() {
		return &learned
	}
	return nil
}

// restoreGoal starts over from what was learned elsewhere, unless more has been seen here.
// Either way, it holds the pods that were ordered there.
func (m *Meter) restoreGoal(learned *goal.Memory, pods int32) {
	switch p := m.running(); {
	case learned == nil || learned.Goal != m.sizing.Goal:
	case p != nil && (p.estimator.Proven() || p.learned == *learned):
		p.estimator.Keep(pods)
		p.estimator.Adopt(learned.Pressure)
	default:
		m.pursuit = &pursuit{goal: learned.Goal, learned: *learned, kept: pods}
		if rule := &m.pursuit.learned.Rule; rule.Pods > 0 && rule.Slots == 0 {
			rule.Slots = m.sizing.slots()
		}
	}
}
