package scaler

import (
	"math"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// An activator sends a pod no more requests than it has slots, and queues the
// rest. So while one is well but unheard, full pods are the only sign of a queue, and
// nothing tells its length. The count then grows in steps until they are not full.
const (
	// fullShare of the slots in use is full. A slot stands empty for a moment between two requests.
	fullShare = 0.9
	// fullFor keeps a busy moment, or a relay's restart, from buying pods.
	fullFor = 5 * time.Second
	// fullGrowth is one step. It is over the ready pods, so pods that do not come add no more.
	fullGrowth = 1.5
)

// saturation follows whether the pods may be hiding a queue.
type saturation struct {
	// full is how many pods the latest reading found full; 0 if they were not.
	full int32
	// since and until are the first and the latest of a run of such readings.
	since, until time.Duration
}

func (s *saturation) scraped(now time.Duration, round observe.Scrape, slots, ready int32) {
	if s.full == 0 {
		s.since = now
	}
	s.full, s.until = 0, now
	if slots == 0 || round.Answered == 0 || round.ProxiedConcurrency == 0 {
		return
	}
	busy := (round.Concurrency + round.ProxiedConcurrency) * float64(round.Asked) / float64(round.Answered)
	if busy >= fullShare*float64(slots)*float64(ready) {
		s.full = ready
	}
}

// raise adds a step to d if the pods have been full for long enough.
func (s *saturation) raise(d *demand.Estimate) {
	pods := int32(min(math.Ceil(float64(s.full)*fullGrowth), math.MaxInt32))
	if s.until-s.since < fullFor || pods <= d.Need {
		return
	}
	if pods >= d.Pods {
		d.Basis = demand.ForFullPods
	}
	d.Need, d.Peak, d.Present = pods, max(d.Peak, pods), max(d.Present, pods)
	unheld := max(d.Pods-d.Held, pods)
	d.Pods, d.Lasting = max(d.Pods, pods), max(d.Lasting, pods)
	d.Held = d.Pods - unheld
}
