package rules

import (
	"math"
	"time"
)

// ratePeriod is the stock autoscaler's tick, which Serving's rates are per.
const ratePeriod = 2 * time.Second

// limit holds the count within the velocity of its direction. A limit never
// reverses the direction.
func (d *Decision) limit(now time.Duration, p *Policy, h *History, in *Input) {
	want, current := d.Desired, in.Current
	switch {
	case want > current:
		d.step(min(want, max(current, p.most(now, h, current))), ByUpVelocity)
	case want < current:
		least := min(current, p.least(now, h, current, in.Unplaced))
		// On the way to zero, activation-scale pods stay through the handshake
		// and then go together. The velocity only says when that may begin.
		if want == 0 && d.Floor.Pods == 0 && least < min(current, p.Activation) {
			least = 0
		}
		d.step(max(want, least), ByDownVelocity)
	}
}

// most is the highest count that the up velocity allows. From 50, "10%" allows 55.
func (p *Policy) most(now time.Duration, h *History, current int32) int32 {
	switch {
	case p.Up.Disabled:
		return current
	case len(p.Up.Rules) > 0:
		return p.Up.pick(highest, func(r Rule) int32 {
			from := p.Up.origin(h, now-r.Period, current).Low
			return saturate(int64(from) + r.change(from))
		})
	case p.UpRate > 0:
		from := max(1, h.countAt(now-ratePeriod, current).Low)
		return int32(min(math.Ceil(float64(from)*p.UpRate*(1-edge)), math.MaxInt32))
	}
	return math.MaxInt32
}

// least is the lowest count that the down velocity allows. From 10, "90%" allows 1.
// It does not count down through unplaced pods, which never served.
func (p *Policy) least(now time.Duration, h *History, current, unplaced int32) int32 {
	placed := int32(math.MaxInt32)
	if unplaced > 0 {
		placed = current - unplaced
	}
	switch {
	case p.Down.Disabled:
		return current
	case len(p.Down.Rules) > 0:
		return p.Down.pick(lowest, func(r Rule) int32 {
			from := min(p.Down.origin(h, now-r.Period, current).High, placed)
			return saturate(int64(from) - r.change(from))
		})
	case p.DownRate > 0:
		from := min(h.countAt(now-ratePeriod, current).High, placed)
		return int32(min(math.Floor(float64(from)/p.DownRate*(1+edge)), math.MaxInt32))
	}
	return 0
}

// origin is the count that a period which began at a time counts from.
func (v *Velocity) origin(h *History, began time.Duration, current int32) Move {
	if v.FromPeak {
		return h.countsSince(began, current)
	}
	return h.countAt(began, current)
}

// change is how many pods the rule lets a count of from move by.
func (r Rule) change(from int32) int64 {
	if r.Percent {
		return percentOf(from, r.Amount)
	}
	return int64(r.Amount)
}

// pick returns the limit that goes furthest in dir, or least far for min(...).
func (v *Velocity) pick(dir direction, limit func(Rule) int32) int32 {
	if v.Smallest {
		dir = -dir
	}
	best := limit(v.Rules[0])
	for _, r := range v.Rules[1:] {
		if pods := limit(r); dir.beats(pods, best) {
			best = pods
		}
	}
	return best
}

// Period is how far back the velocity looks.
func (v *Velocity) Period() time.Duration {
	longest := ratePeriod
	for _, r := range v.Rules {
		longest = max(longest, r.Period)
	}
	return longest
}
