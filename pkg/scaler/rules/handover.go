package rules

// Handover is what a Revision's Service asks of it while traffic moves between
// Revisions. The zero value is nothing.
type Handover struct {
	// Need is the pods for traffic that its own demand does not show yet. It is
	// a floor, and the buffer goes on top of it.
	Need int32
	// Keep is a floor with no buffer: pods that it has, and that traffic may reach.
	Keep int32
	// Spare is pods that it keeps if nothing else needs their room. Only one that has never run is given them anew.
	Spare int32
	// Shared is the pods of its demand that are for load which another Revision claims too.
	Shared int32
	// Room is a ceiling, if Limited is set.
	Room    int32
	Limited bool
}

// Limit lowers the ceiling.
func (h *Handover) Limit(pods int32) {
	if !h.Limited || pods < h.Room {
		h.Room, h.Limited = pods, true
	}
}

// Own is what a Revision's own load and rules come to, which its Service goes by.
type Own struct {
	// Demand is the pods that its load needs, as far as its rules have let it act on that.
	Demand int32
	Floor  int32
	// Want is the count before its Service or a budget limits it.
	Want int32
}

// inherit makes the range and the velocities go on from the pods that a
// Revision is given for its predecessor's load, as if it had always had them.
func (h *History) inherit(need int32, buffer Buffer) {
	if need == 0 {
		return
	}
	h.Demand = max(h.Demand, need)
	count := buffer.Add(need)
	for i := range h.Moves {
		m := &h.Moves[i]
		m.Low, m.High = max(m.Low, count), max(m.High, count)
	}
}

// ownDemand follows the velocity.
func (d *Decision) ownDemand(p *Policy, buffer Buffer, in *Input) int32 {
	switch {
	case p.By.Freeze != "":
		return d.Limited
	case in.MissingData:
		return max(min(d.Ranged, d.Limited), buffer.Remove(in.Current))
	}
	return min(d.Ranged, d.Limited)
}

// cap applies the ceiling that a rollout needs, below the Revision's own.
func (d *Decision) cap(h *Handover) {
	if h.Limited && h.Room < d.Ceiling.Pods && h.Room < d.Desired {
		d.Ceiling = Bound{Pods: h.Room, Reason: ByRolloutRoom}
		d.bound()
	}
}
