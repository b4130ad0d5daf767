package prewarm

import (
	"math"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

const (
	// heldAnyway is how long Serving's defaults keep a pod after a request.
	heldAnyway = time.Minute
	// coldPrice is the pod time that is worth spending to spare a caller a cold start.
	coldPrice = 10 * time.Minute
	// Calls are taken to follow each other if ones that came at random, even at hurry times their rate, would do that by a chance below clustered.
	hurry, clustered = 1.3, 0.05
)

// lingers are the times for which a pod may wait for a caller to return.
var lingers = [...]time.Duration{2 * time.Minute, 3 * time.Minute, 5 * time.Minute, 7 * time.Minute, coldPrice}

// linger is how long to keep a pod after a stray call. After so many gaps, so many callers returned within that.
type linger struct {
	keep           time.Duration
	gaps, returned int32
}

// chooseLinger returns the one that would have paid best. It must have saved pod time, or else far more
// callers must have returned within it than calls at random would: those are no likelier now than at any time.
func chooseLinger(strays []Event) (best linger) {
	var most time.Duration
	for _, keep := range lingers {
		l := linger{keep: keep}
		var idle, cost time.Duration
		for i := 1; i < len(strays); i++ {
			gap := strays[i].At - strays[i-1].At
			if gap <= heldAnyway {
				continue
			}
			l.gaps, idle, cost = l.gaps+1, idle+gap-heldAnyway, cost+min(gap, keep)-heldAnyway
			if gap <= keep {
				l.returned, cost = l.returned+1, cost-observe.DrainTime
			}
		}
		byChance := -math.Expm1(-(keep - heldAnyway).Seconds() * hurry * float64(l.gaps) / idle.Seconds())
		if gain := time.Duration(l.returned)*coldPrice - cost; gain > most && (cost <= 0 && l.returned > 1 || tail(l.returned, l.gaps, byChance) < clustered) {
			best, most = l, gain
		}
	}
	return best
}

// tail is Chernoff's bound on the chance of so many hits in so many tries, or more.
func tail(hits, tries int32, each float64) float64 {
	k, n := float64(hits), float64(tries)
	if k <= n*each {
		return 1
	}
	return math.Pow(n*each/k, k) * math.Pow(n*(1-each)/(n-k), n-k)
}
