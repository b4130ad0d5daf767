package demand

import (
	"cmp"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

const (
	// longestStart keeps one long wait for a node from shaping demand for hours.
	longestStart = 10 * time.Minute
)

// supply is how soon more pods can serve.
type supply struct {
	// startTime is 0 until it is measured.
	startTime time.Duration
	starting  int32
	// headStart is the sum of the starting pods' ages, in seconds. Each will have
	// served for as long as its age by the time that a pod ordered now is ready.
	headStart float64
}

// Expect says how many pods are on their way, and how long one takes to start; 0 is not measured.
func (m *Meter) Expect(starting int32, startTime time.Duration) {
	m.estimator.supply.expect(starting, startTime)
}

func (p *supply) expect(starting int32, startTime time.Duration) {
	// The pods that are no longer starting are taken to be the oldest, which errs towards buying.
	p.headStart = max(0, p.headStart-float64(max(0, p.starting-starting))*p.startSeconds())
	p.starting, p.startTime = starting, startTime
}

func (p *supply) tick() {
	p.headStart = min(p.headStart+float64(p.starting), float64(p.starting)*p.startSeconds())
}

// expected is how long the next pod will take to start.
func (p *supply) expected() time.Duration { return cmp.Or(p.startTime, observe.AssumedStart) }

func (p *supply) startSeconds() float64 { return min(p.expected(), longestStart).Seconds() }

// replaceSeconds is how long requests are known to have to wait for a pod that
// was let go too soon. With no concurrency limit they wait for none.
func (p *supply) replaceSeconds(z Sizing) int {
	if z.Slots == 0 {
		return 0
	}
	return int(min(p.startTime, longestStart).Seconds())
}
