package usage

// Wakes is how a Revision's callers fared when it had been idle.
type Wakes struct {
	// Cold is how often a request found no ready pod, and Avoided how often it found one that only pre-warming had asked for.
	Cold, Avoided float64
	// Wasted is the pod-seconds that pre-warming spent on load that did not come.
	Wasted float64
}

// WakesOf counts a second in which some requests arrived, after one that left so many in flight. guessed
// of them came to a pre-warmed pod, which may not have been ready yet.
func WakesOf(pods Pods, arrivals, inFlight, guessed, wasted float64) Wakes {
	if arrivals > 0 && inFlight < 0.5 && pods.Ready == 0 {
		return Wakes{Cold: 1, Wasted: wasted}
	}
	return Wakes{Avoided: guessed, Wasted: wasted}
}
