package usage

const (
	// An answer is slow from slowSeconds, and on a pod from slowdown times the quickest that they have been.
	slowSeconds, slowdown = 1, 3
	// rateSeconds is the least that the rate of arrivals is a mean over.
	rateSeconds = 4
)

// Pace follows a Revision's arrivals, to tell in which seconds its callers were slowed. The zero value has seen none.
type Pace struct{ rate float64 }

// Observe takes in the arrivals of a second.
func (p *Pace) Observe(arrivals float64, load Load) {
	p.rate += (arrivals - p.rate) / max(rateSeconds, load.Quick)
}

// Slow reports whether requests wait for a second or more, or take far too long on crowded pods.
// By Little's law, each time is the requests over their rate.
func (p *Pace) Slow(load Load, ready int32) bool {
	running := min(load.InFlight, load.room(ready))
	waits := load.InFlight-running >= max(0.5, p.rate*slowSeconds)
	return waits || load.Quick > 0 && running >= 2*float64(max(ready, 1)) && running >= p.rate*max(slowSeconds, slowdown*load.Quick)
}
