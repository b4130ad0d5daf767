package capacity

// course follows the throughput of slow pods. Requests that are long, and have
// just begun, pile up as they do on full pods. But their throughput rises to the arrivals.
type course struct {
	// late is the time since the last look, and early the time before. It looks each time that their age doubles.
	early, late spell
	// behind is set once the throughput has levelled off below the arrivals, and stuck once at under half of them.
	behind, stuck bool
	// steady is set while it is level with them.
	steady bool
}

func (c *course) observe(s spell) {
	early, late := &c.early, &c.late
	if late.add(s); late.seconds < early.seconds {
		return
	}
	level := min(early.ended, late.ended) >= spellRequests && near(late.ended/late.seconds, early.ended/early.seconds, gain)
	if level && late.piling() {
		c.behind, c.stuck = true, c.stuck || relief*late.ended < late.arrived
	}
	c.steady = level && !late.piling() && late.seconds >= calmSeconds
	early.add(*late)
	*late = spell{}
}
