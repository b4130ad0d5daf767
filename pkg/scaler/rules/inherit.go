package rules

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
)

// Inherit gives a Revision the pods for traffic that its own demand does not show yet, as if
// it had always had them. need is the successor's floor, and peak the pods for that
// traffic's bursts. The buffer goes on top, and no delay or velocity applies.
func (d *Decision) Inherit(now time.Duration, p *Policy, h *History, need, peak int32) {
	need, peak = min(need, d.Ceiling.Pods), min(max(need, peak), d.Ceiling.Pods)
	if peak == 0 {
		return
	}
	buffer := d.Own.Buffer
	if p.By.Freeze != "" {
		buffer, peak = Buffer{}, need
	}
	count := buffer.Add(peak)
	h.inherit(now, p, need, count)

	d.Inherited, d.Buffered = max(d.Inherited, peak), max(d.Buffered, count)
	switch {
	case count < d.Limited:
	case count > peak:
		d.hold(count, ByBuffer)
		d.Reason = ByBuffer
	case count > d.Ranged:
		d.hold(count, ByRollout)
		d.Reason = ByRollout
	}
	activation := p.activation()
	if need = max(need, 1); need > max(d.Floor.Pods, activation.Pods) {
		d.Floor = Bound{Pods: need, Reason: ByRollout}
	}
	d.Own.Floor = max(d.Own.Floor, activation.Pods)
	d.Apply(p, activation)

	d.Claim.Raise(allocate.Overlap, need)
	d.Claim.Raise(allocate.Buffer, buffer.Add(need))
	d.Claim.Raise(allocate.Held, count)
	d.Claim.Lower(allocate.Surplus, d.Desired)
}

// inherit makes the range, the down delay and the velocities go on from the pods that a Revision is given.
func (h *History) inherit(now time.Duration, p *Policy, need, count int32) {
	h.Demand = max(h.Demand, need)
	h.Highs.want(now, p.DownDelay, highest, max(h.Highs.Now, count))
	for i := range h.Moves {
		m := &h.Moves[i]
		m.Low, m.High = max(m.Low, count), max(m.High, count)
	}
}
