package demand

import "math"

const (
	// A stall is stallSeconds with arrivals, of which under one in stallShare has ended, and a
	// load of more than stallGrowth times what the work would be.
	stallSeconds, stallShare, stallGrowth = 4, 10, 3
	// A run of arrivals ends after stallPause seconds with none, and a stall after longestStall.
	stallPause, longestStall = 10, 3600
)

// stall notices requests that keep arriving while next to none ends. Their
// pile then tells of the Revision's trouble, and not of the work that there is.
type stall struct {
	healthy health
	// These count from when requests were last seen to move. active is the seconds that had arrivals.
	arrivals, completions float64
	seconds, active       int
	// quiet is the seconds since the last arrival.
	quiet int
	// work is the requests that would be in flight if they ended as they used to.
	work    float64
	stalled bool
}

// health is how things stood when most requests last ended.
type health struct {
	// service is the service time if known is set, and otherwise a time that requests had reached.
	service float64
	known   bool
	load    float64
}

func healthOf(v *serviceTime, load float64) health {
	// The tail of a load has many completions and few busy slots, so the recent figure alone may be too short.
	if usual := max(v.usual(), v.lasting.seconds()); !math.IsInf(usual, 1) {
		return health{usual, true, load}
	}
	return health{v.least(), false, load}
}

// observe takes in a second in which some requests ended, after v has. rate is the recent arrivals.
func (t *stall) observe(s second, ended, rate float64, v *serviceTime) {
	t.seconds, t.quiet = t.seconds+1, t.quiet+1
	t.arrivals, t.completions = t.arrivals+s.arrivals, t.completions+ended
	if s.arrivals > 0 {
		t.active, t.quiet = t.active+1, 0
	}
	t.work = max(t.healthy.load, max(rate, t.arrivals/float64(t.seconds))*t.healthy.service)
	piled := s.concurrency > stallGrowth*t.work
	switch {
	case t.quiet >= stallPause || t.seconds >= longestStall:
		*t = stall{healthy: healthOf(v, s.concurrency)}
	case t.stalled && t.healthy.known:
		// Callers who give up look like completions, so only a load that is back near the work ends it.
		if !piled {
			*t = stall{healthy: t.healthy}
		}
	case 2*t.completions >= t.arrivals:
		*t = stall{healthy: healthOf(v, s.concurrency)}
	case stallShare*t.completions >= t.arrivals:
		*t = stall{healthy: t.healthy}
	default:
		t.stalled = piled && t.active >= stallSeconds
	}
}
