package demand

import (
	"math"
	"time"
)

// overlap evens out the sum of several activators' reports. Each is a mean over
// that activator's own second, so a caller who moves from one to another counts
// twice for a moment, and then not at all: three callers sum to anything up to six.
//
// Every request is still counted once in the end, so those errors cancel in a
// mean over whole seconds. That mean stands for the load until the sum leaves it
// by more than moves can explain. The load has then changed, and the sum counts.
type overlap struct {
	// open is the sum's integral over the present second, and closed over the last ones, newest first.
	open   flow
	closed [2]flow
	// calm is how many of the closed seconds came after the load last changed.
	calm int
	// changed is set if it did in the present second.
	changed bool
}

// gather takes in a sum that has stood for some time.
func (o *overlap) gather(sum flow, d time.Duration) {
	o.open = o.open.plus(sum.times(d.Seconds()))
	o.changed = o.changed || o.calm == len(o.closed) && !o.explains(sum)
}

func (o *overlap) closeSecond() {
	calm := min(o.calm+1, len(o.closed))
	// To end or to begin is to change too.
	if o.changed || o.open.concurrency == 0 || o.closed[0].concurrency == 0 {
		calm = 0
	}
	*o = overlap{closed: [2]flow{o.open, o.closed[0]}, calm: calm}
}

// steady returns the requests in flight, unless they have just changed.
func (o *overlap) steady(sum flow) (concurrency float64, ok bool) {
	// Rounding keeps a load that exactly fills its slots from seeming to have a queue.
	const grain = 1e6
	return math.Round(o.mean().concurrency*grain) / grain, o.calm == len(o.closed) && !o.changed && o.explains(sum)
}

func (o *overlap) mean() flow { return o.closed[0].plus(o.closed[1]).times(0.5) }

// explains reports whether moves alone may have brought the sum this far from the mean. Callers
// move independently, so their errors add up as a square root. Short requests even out within a report.
func (o *overlap) explains(sum flow) bool {
	const short = 0.25 // seconds
	mean := o.mean()
	variance := mean.concurrency
	if mean.concurrency < short*mean.rate {
		variance *= mean.concurrency / (short * mean.rate)
	}
	return math.Abs(sum.concurrency-mean.concurrency) <= deviations*math.Sqrt(variance)
}
