package capacity

import "math"

// Answers are slow at slowdown times the quickest that they have been.
const slowdown = 3

// pace is how long an answer takes on a pod with room.
type pace struct {
	// quick is in seconds; 0 is not known.
	quick float64
	// level is the time in which answers have taken about as long as they do now.
	level spell
}

func (p *pace) limit() float64 { return slowdown * p.quick }

// slow reports whether the pods may be full. While no quick answer has been seen, a growing load is the only sign.
func (p *pace) slow(s spell) bool {
	return s.crowded() && s.shortest() > p.limit() && (p.quick > 0 || s.piling())
}

// observe keeps the quickest that answers have surely been. That takes a level load, for longer than an answer.
func (p *pace) observe(s spell) {
	l := &p.level
	if l.add(s); !near(s.shortest(), l.shortest(), relief) {
		*l = s
	}
	if l.seconds < 2*l.longest() {
		return
	}
	count := max(0, min(l.entered, l.ended))
	// Callers who give up in a queue look like quick answers.
	if sure := count - deviations*math.Sqrt(count); sure > 0 && l.queued < l.busy && !l.piling() && (p.quick == 0 || l.busy/sure < p.quick) {
		p.quick = l.busy / sure
	}
	*l = spell{}
}

// raise takes in the answers of pods that have room, in case the work has become heavier.
func (p *pace) raise(s spell) { p.quick = max(p.quick, s.longest()/relief) }

// concede takes in slow answers that more pods did not help. They may be how long requests take now, so it meets them half way.
func (p *pace) concede(s spell) {
	if !s.piling() {
		p.quick = max(p.quick, math.Sqrt(p.quick*s.shortest()))
	}
}
