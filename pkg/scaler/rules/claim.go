package rules

import (
	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
)

// own follows the velocity. Where the load is not known, or a Freeze sets it aside, the pods stand for it.
func (d *Decision) own(p *Policy, buffer Buffer, in *Input) Own {
	var least int32
	switch {
	case p.By.Freeze != "":
		least = d.Limited
	case in.MissingData:
		least = buffer.Remove(in.Current)
	}
	lasting := max(p.Range.lasting(d.OfMetric, in), in.Extra.Present)
	lasting = max(min(lasting, d.Limited), least)
	return Own{Demand: max(min(d.Ranged, buffer.Remove(d.Limited)), lasting), Lasting: lasting, Floor: d.Floor.Pods, Buffer: buffer}
}

// claim sorts the count by urgency.
//
// Take a mean load that needs 3 pods, a buffer of 1, and a peak of 5 a minute ago.
// Of the 6 pods, 3 are demand, 1 is the buffer, and 2 are held. A new peak keeps the
// pods that it fills, and takes others only once it has lasted: they would come too late for it.
func (d *Decision) claim(p *Policy, in *Input) {
	c := &d.Claim
	c.Raise(allocate.Floor, d.Floor.Pods)
	c.Raise(allocate.Demand, max(d.Own.Lasting, min(in.Demand.Need, in.Current)))
	c.Raise(allocate.Buffer, d.Own.Buffer.Add(d.Own.Lasting))
	c.Raise(allocate.Held, d.Desired)
	c.Lower(allocate.Surplus, d.Desired)

	c.Busy = min(d.Own.Lasting, d.Desired)
	if p.By.Freeze == "" && in.Extra.Pods == 0 && !in.MissingData {
		c.Busy = min(c.Busy, max(demand.Pods(in.Demand.Mean, in.Capacity), 1))
	}
}
