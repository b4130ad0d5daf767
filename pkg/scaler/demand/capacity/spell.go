package capacity

import "math"

const (
	// A spell is judged once it has spellSeconds, spellRequests, and the length of a quick answer.
	spellSeconds, spellRequests = 4, 20
	// deviations is how many standard deviations a count must differ by to mean something.
	deviations = 2
)

// Second is one second in which every source of load was heard.
type Second struct {
	// Arrivals came in it. InFlight were there at its end, and Running of those were on a pod.
	Arrivals, InFlight, Running float64
	Ready, Starting             int32
	// Added is the pods that exist only because of the Learner's Finding.
	Added int32
}

// spell is the sums of some seconds.
type spell struct {
	seconds, podSeconds float64
	// arrived requests came, entered ones reached a pod, and ended ones left.
	arrived, entered, ended float64
	// busy is the request-seconds spent on pods, and queued those spent waiting for one.
	busy, queued float64
}

func spellOf(s, previous Second) spell {
	ended := s.Arrivals - (s.InFlight - previous.InFlight)
	return spell{
		seconds: 1, podSeconds: float64(s.Ready), busy: s.Running, queued: s.InFlight - s.Running,
		arrived: s.Arrivals, entered: ended + s.Running - previous.Running, ended: ended,
	}
}

func (s *spell) add(o spell) {
	s.seconds, s.podSeconds = s.seconds+o.seconds, s.podSeconds+o.podSeconds
	s.arrived, s.entered, s.ended = s.arrived+o.arrived, s.entered+o.entered, s.ended+o.ended
	s.busy, s.queued = s.busy+o.busy, s.queued+o.queued
}

// enough reports whether it can be judged, where a quick answer takes some seconds.
func (s *spell) enough(quick float64) bool {
	return max(s.entered, s.ended) >= spellRequests && s.seconds >= max(spellSeconds, quick)
}

func (s *spell) pods() float64 { return s.podSeconds / max(s.seconds, 1) }

// rate is the requests a second that the pods had to deal with, and pressure those of each pod.
func (s *spell) rate() float64     { return max(s.arrived, s.ended) / s.seconds }
func (s *spell) pressure() float64 { return s.rate() / s.pods() }

// reaches reports whether the rate may have been about as high as another.
func (s *spell) reaches(rate float64) bool {
	return s.rate()+deviations*math.Sqrt(rate/s.seconds) >= full*rate
}

// fills reports whether the arrivals may have filled the pods, where a quick answer takes some seconds. A pod takes one request at least.
func (s *spell) fills(quick float64) bool { return s.pressure()*quick >= full }

// throughput is the requests that each pod answered in a second.
func (s *spell) throughput() float64 { return max(s.ended, 0) / s.podSeconds }

// The time that a request spends on a pod is busy over a count of requests, by Little's law. While
// the load changes, the two counts differ: shortest is then too short, and longest too long.
func (s *spell) shortest() float64 { return s.busy / max(s.entered, s.ended, 1) }
func (s *spell) longest() float64  { return s.busy / max(min(s.entered, s.ended), 1) }

// piling and draining report whether the load has changed by more than chance.
func (s *spell) piling() bool   { return s.arrived-s.ended > s.chance() }
func (s *spell) draining() bool { return s.ended-s.arrived > s.chance() }

func (s *spell) chance() float64 { return deviations * math.Sqrt(1+(s.busy+s.queued)/s.seconds) }

// crowded reports whether there were requests enough on a pod to slow each other.
func (s *spell) crowded() bool { return s.busy >= 2*s.podSeconds }

// near reports whether two figures are within a factor of each other.
func near(a, b, factor float64) bool { return a <= b*factor && b <= a*factor }
