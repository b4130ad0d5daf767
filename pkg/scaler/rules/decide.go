package rules

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
)

// Extra is the largest demand of the extra measures.
type Extra struct {
	Pods int32
	// Present is the part of Pods that the newest readings justify adding.
	Present int32
}

// Input is what is known of a Revision at one moment.
type Input struct {
	Demand demand.Estimate
	Extra  Extra
	// Capacity is one pod's load at full utilization.
	Capacity float64
	// Current is the count last asked for, ready or not.
	Current int32
	// Unplaced of them wait for a node or for quota.
	Unplaced int32
	// Idle is the time since the last request.
	Idle time.Duration

	// MissingData is set while Demand is only a lower bound.
	MissingData bool
	// LongUnheard is set once a request could wait at an activator with nobody knowing.
	LongUnheard bool
	// Initialized is set once the Revision has been ready.
	Initialized bool
	// JustReady keeps the initial pods a little longer, as traffic is moved to
	// a Revision only after it is ready.
	JustReady bool
	// Retired is set for a Revision that should only finish its requests: one
	// that is unrouted, or that timed out without ever being ready.
	Retired bool
}

// Decide works out the count that a Revision wants for itself, and adds what was wanted to h. Moves
// count against a velocity only when they are reported with History.Moved, so
// it may run any number of times. It does not allocate once h has grown.
func Decide(now time.Duration, p *Policy, h *History, in *Input) Decision {
	if in.Retired {
		retired := p.retired()
		p = &retired
	}
	d := Decision{Demand: in.Demand.Pods, Desired: in.Demand.Pods, Reason: ByDemand}

	// Range, extra measures and buffer.
	buffer := p.Buffer.inForce(in.Idle)
	d.OfMetric = d.step(p.Range.apply(h.Demand, in), ByRange)
	if h.Demand = d.OfMetric; p.Range.IsSet() && d.OfMetric > 0 {
		d.Reason = ByRange
	}
	d.Ranged = d.step(max(d.OfMetric, in.Extra.Pods), ByExtraMetric)
	d.Inherited, d.Buffered = d.Ranged, d.step(buffer.Add(d.Ranged), ByBuffer)
	d.Floor, d.Ceiling = p.floor(in), p.Ceiling()

	// Holds. They keep pods, and add none for load that has gone.
	present := buffer.Add(max(p.Range.present(d.OfMetric, in), in.Extra.Present))
	d.delay(now, p, h, in, max(present, buffer.Add(in.Demand.Pods-in.Demand.Held)))
	d.step(min(d.Desired, max(in.Current, present)), ByLoadGone)
	if in.JustReady {
		d.step(max(d.Desired, min(in.Current, p.Initial)), ByInitialScale)
	}
	if in.MissingData {
		d.step(max(d.Desired, in.Current), ByMissingData)
	}
	d.Delayed, d.DelayedBy = d.Desired, d.Reason

	// Velocity and Freeze, which waking is exempt from.
	d.limit(now, p, h, in)
	wakes := d.Buffered > 0
	if p.By.Freeze != "" {
		d.step(in.Current, ByFreeze)
		wakes = d.Demand > 0
	}
	if in.Current == 0 && wakes {
		d.step(max(d.Desired, 1), ByWaking)
	}
	d.Limited, d.LimitedBy = d.Desired, d.Reason

	d.clamp()
	d.By = d.author(p)
	d.Own = d.own(p, buffer, in)
	d.claim(p, in)
	return d
}

// retired is the policy with everything that would keep a pod taken out.
func (p *Policy) retired() Policy {
	return Policy{
		Max: p.Max, Limit: p.Limit, KeepOne: p.KeepOne, Up: p.Up, UpRate: p.UpRate,
		By: Overrides{Max: p.By.Max, Stop: p.By.Stop},
	}
}
