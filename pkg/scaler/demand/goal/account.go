package goal

import "github.com/headroom-autoscaler/headroom/pkg/scaler/observe/wait"

// The goal is over the longer of these.
const (
	PeriodSeconds  = 3600
	PeriodRequests = 2000
)

const (
	// blocks is how many parts the period is kept in.
	blocks = 12
	// usualAim leaves some of the goal for the error of the estimate. A new
	// Revision knows less, so for youthSeconds it puts a reserve by as well.
	usualAim     = 0.92
	youthSeconds = 2 * 3600
	// A percentile needs the larger reserve, as it leaps when a few too many requests are late.
	meanReserve, percentileReserve = 0.1, 0.45
	// The models are held to between these multiples of the goal.
	tightest, loosest = 0.25, 2
)

// account sets the real waits against the goal.
type account struct {
	// past is the period, oldest first, and open is being filled.
	past [blocks]block
	open block
	// debt is what requests have spent beyond the aim; below 0, what they have left.
	debt float64
	// reserve is how much less than usualAim it aims at to begin with.
	reserve float64
	// rate is arrivals a second. age is in seconds, and requests counts from the same start.
	rate          average
	age, requests float64
}

func newAccount(g Goal) account {
	if g.Percentile == 0 {
		return account{reserve: meanReserve}
	}
	return account{reserve: percentileReserve}
}

// block is a stretch of time. Its waits, or latencies, are in multiples of the goal, which puts the edge of a bucket on the goal.
type block struct {
	waits   wait.Totals
	seconds float64
}

// charge counts requests that have stopped waiting, and what each spent. They run up no debt if they are excused.
func (a *account) charge(requests, spent float64, excused bool) {
	a.requests += requests
	if !excused {
		a.debt += requests * (spent - a.aim())
	}
}

// pass lets some seconds go by, with arrivals in each.
func (a *account) pass(seconds, arrivals float64) {
	a.rate.add(arrivals, seconds, PeriodSeconds/2)
	a.age, a.open.seconds = a.age+seconds, a.open.seconds+seconds
	a.debt = min(max(a.debt, -a.horizon()), 2*a.horizon())
	if a.open.seconds >= PeriodSeconds/blocks && a.open.waits.Requests*blocks >= PeriodRequests {
		copy(a.past[:], a.past[1:])
		a.past[blocks-1], a.open = a.open, block{}
	}
}

func (a *account) aim() float64 { return usualAim - a.reserve*max(0, 1-a.age/youthSeconds) }

// horizon is the requests over which a debt is made good: half a period at first,
// and in time two, as a steady margin costs less than one that swings.
func (a *account) horizon() float64 {
	periods := min(max(a.age/PeriodSeconds/3, 0.5), 2)
	return periods * max(a.rate.value*PeriodSeconds, min(PeriodRequests, a.requests+50))
}

// allowed is what the next requests may spend on average.
func (a *account) allowed() float64 { return min(max(a.aim()-a.debt/a.horizon(), tightest), loosest) }

func (a *account) period() block {
	sum := a.open
	for i := range a.past {
		sum.waits.Merge(&a.past[i].waits, 1)
		sum.seconds += a.past[i].seconds
	}
	return sum
}
