package traffic

import "fmt"

// Figures is what a run cost, and what its callers met.
type Figures struct {
	PodSeconds, MeanPods                              float64
	PodStarts, ColdStarts, Requests, TimedOut, GaveUp int
	WaitSeconds, LatencySeconds                       struct{ Mean, P95, P99, Max float64 }
}

// Lost is the requests that failed.
func (f *Figures) Lost() int { return f.TimedOut + f.GaveUp }

// LossAgainst says how a run is clearly worse than the KPA's, or is empty if it is not.
func (f *Figures) LossAgainst(kpa *Figures) string {
	return f.loss(kpa, "wait", f.WaitSeconds.Mean, kpa.WaitSeconds.Mean)
}

// SlowedLossAgainst is LossAgainst for an app that slows. All the latency beyond that of idle pods counts as a wait.
func (f *Figures) SlowedLossAgainst(kpa *Figures, idleLatency float64) string {
	return f.loss(kpa, "delay", max(f.LatencySeconds.Mean-idleLatency, 0), max(kpa.LatencySeconds.Mean-idleLatency, 0))
}

func (f *Figures) loss(kpa *Figures, what string, wait, kpaWait float64) string {
	const handful = 5
	mostWait, mostCost := 1.25, 1.2
	if f.PodSeconds < kpa.PodSeconds/2 {
		mostWait = 1.6
	}
	if wait <= kpaWait/2 && kpaWait > 0 {
		mostCost = 1.5
	}
	switch {
	case wait > mostWait*kpaWait+0.05:
		return fmt.Sprintf("a mean %s of %.2f s against %.2f s", what, wait, kpaWait)
	case f.PodSeconds > mostCost*kpa.PodSeconds:
		return fmt.Sprintf("%.2f times the pod-seconds", f.PodSeconds/kpa.PodSeconds)
	case float64(f.Lost()) > 1.5*float64(kpa.Lost())+handful:
		return fmt.Sprintf("%d callers lost against %d", f.Lost(), kpa.Lost())
	}
	return ""
}
