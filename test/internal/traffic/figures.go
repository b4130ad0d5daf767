package traffic

import "fmt"

// Figures is what a run cost, and what its callers met.
type Figures struct {
	PodSeconds, MeanPods        float64
	PodStarts, TimedOut, GaveUp int
	WaitSeconds, LatencySeconds struct{ Mean, P95, P99, Max float64 }
}

// Lost is the requests that failed.
func (f *Figures) Lost() int { return f.TimedOut + f.GaveUp }

// LossAgainst says how a run is clearly worse than the KPA's, or is empty if it is not.
func (f *Figures) LossAgainst(kpa *Figures) string {
	const handful = 5
	wait, kpaWait := f.WaitSeconds.Mean, kpa.WaitSeconds.Mean
	mostWait, mostCost := 1.25, 1.2
	if f.PodSeconds < kpa.PodSeconds/2 {
		mostWait = 1.6
	}
	if wait <= kpaWait/2 && kpaWait > 0 {
		mostCost = 1.5
	}
	switch {
	case wait > mostWait*kpaWait+0.05:
		return fmt.Sprintf("a mean wait of %.2f s against %.2f s", wait, kpaWait)
	case f.PodSeconds > mostCost*kpa.PodSeconds:
		return fmt.Sprintf("%.2f times the pod-seconds", f.PodSeconds/kpa.PodSeconds)
	case float64(f.Lost()) > 1.5*float64(kpa.Lost())+handful:
		return fmt.Sprintf("%d callers lost against %d", f.Lost(), kpa.Lost())
	}
	return ""
}
