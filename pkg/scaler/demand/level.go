package demand

import (
	"math"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// fixedClients is how many seconds, and arrivals, show that a constant load
// is a fixed number of clients, each sending again when it is answered.
const fixedClients = 5

// level is how long load has been constant.
type level struct {
	load     float64
	seconds  int
	arrivals float64
	// quiet is set if the level is no load by either measure.
	quiet bool
}

func (l *level) observe(m observe.Metric, s second) {
	// The tolerance is far below the chance variation of a queue of independent arrivals.
	load, quiet := s.in(m), s.flow == flow{}
	if math.Abs(load-l.load) > min(l.load/100, 0.5) || quiet != l.quiet {
		*l = level{load: load, quiet: quiet}
	} else {
		l.arrivals += s.arrivals
	}
	l.seconds++
}

// fixedSince reports whether a queue of some age has been a fixed number of clients from its start.
func (l *level) fixedSince(age int) bool {
	return l.seconds >= fixedClients && l.arrivals >= fixedClients && age <= l.seconds+fixedClients
}

// plateau is a stretch of seconds in which a queue has kept its length, give or take chance.
type plateau struct {
	// first and last are its length in the first and the last of them.
	first, last float64
	arrivals    float64
	seconds     int
}

func (p *plateau) observe(waiting, arrivals float64) {
	if waiting == 0 || math.Abs(waiting-p.first) > deviations*math.Sqrt(p.first) {
		*p = plateau{first: waiting, last: waiting}
		return
	}
	p.last, p.arrivals, p.seconds = waiting, p.arrivals+arrivals, p.seconds+1
}

// standing reports whether every request in the queue has been replaced by another, and it is no shorter.
func (p *plateau) standing() bool {
	const seconds = 3
	return p.seconds >= seconds && p.arrivals >= max(p.first, fixedClients)
}
