package goal

import (
	"math"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// Answers are remembered for about the longer of these. A percentile needs more requests for as sure a figure.
const answerSeconds, answerRequests = 120, 400

// answers is how long requests have lately taken once they had a pod, and how busy the pods were.
type answers struct {
	seconds, podSeconds float64
	// busy is the request-seconds that the arrived ones spent on pods.
	arrived, busy float64
	// timed has the pods' own figures, under a percentile.
	timed observe.Histogram
}

// samples is how many requests tell as much of the goal's measure as one does of a mean.
func (g Goal) samples() float64 {
	if g.Percentile == 0 {
		return 1
	}
	return g.perLate() / 10
}

func (a *answers) observe(g Goal, s Second, fades bool) {
	keep := 1.0
	if fades {
		keep -= min(s.Arrivals/(answerRequests*g.samples()), 1.0/answerSeconds)
	}
	a.seconds, a.podSeconds = a.seconds*keep+1, a.podSeconds*keep+float64(s.Ready)
	a.arrived, a.busy = a.arrived*keep+s.Arrivals, max(0, a.busy*keep+s.Busy)
	a.timed.Add(a.timed, keep-1)
}

func (a *answers) clear() {
	clear(a.timed.Counts)
	*a = answers{timed: a.timed}
}

func (a *answers) mean() float64 { return a.busy / max(a.arrived, 1) }
func (a *answers) rate() float64 { return a.arrived / max(a.seconds, 1) }
func (a *answers) pods() float64 { return a.podSeconds / max(a.seconds, 1) }

// pressure is the arrivals a second for each pod, and crowd the requests on each.
func (a *answers) pressure() float64 { return a.arrived / max(a.podSeconds, 1) }
func (a *answers) crowd() float64    { return a.busy / max(a.podSeconds, 1) }

// evidence is the requests behind the figure, each as good as one for a mean.
func (a *answers) evidence(g Goal) float64 {
	if g.Percentile == 0 {
		return a.arrived
	}
	return a.timed.Total() / g.samples()
}

// figure is the goal's measure of them, as a multiple of the goal, and doubt its relative standard error.
func (a *answers) figure(g Goal) float64 {
	if g.Percentile == 0 {
		return a.mean() / g.Limit.Seconds()
	}
	return a.timed.Quantile(g.share()) / g.Limit.Seconds()
}

func (a *answers) doubt(g Goal) float64 { return 1 / math.Sqrt(max(a.evidence(g), 1)) }

// over is the share of them that took longer than some seconds. With no histogram it goes by the mean.
func (a *answers) over(g Goal, seconds float64) float64 {
	if total := a.timed.Total(); total >= 1 {
		return a.timed.Over(seconds) / total
	}
	if a.typical(g) > seconds {
		return 1
	}
	return 0
}

// typical is the seconds of an ordinary answer. A histogram may be of only a part of it, such as the first token.
func (a *answers) typical(g Goal) float64 {
	switch {
	case g.Percentile == 0:
		return a.mean()
	case a.timed.Total() >= 1:
		return a.timed.Quantile(0.5)
	}
	return min(a.mean(), g.Limit.Seconds()/2)
}

const (
	// hiddenWait is about the longest wait, in seconds, that reports can take for time on a pod.
	hiddenWait = 0.5
	// Below leastCrowd requests on each pod, too few meet another for more pods to be worth their cost.
	leastCrowd = 0.25
)

// hopeless reports whether even idle pods would miss the goal. At worst, each other request on a pod adds its own length to a mean.
// A percentile has no such bound: it may be of a small part of each answer, such as its first token.
func (a *answers) hopeless(g Goal, p Pod) bool {
	limit := g.Limit.Seconds() * (1 + 2*a.doubt(g))
	switch {
	case a.crowd() < leastCrowd:
		return true
	case g.Percentile > 0:
		return p.Alone
	}
	return a.mean()/(1+a.crowd()) > limit || p.Alone && a.mean()-hiddenWait > limit
}
