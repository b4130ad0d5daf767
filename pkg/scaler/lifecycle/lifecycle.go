package lifecycle

import "time"

const (
	// failureMargin follows the progress deadline, so that a pod that is about to fail can.
	failureMargin = 30 * time.Second
	// postMortem keeps a pod after the time-out. Serving watches no pod, and reads why one
	// failed only when the PodAutoscaler's status changes while the Deployment asks for some.
	postMortem = 5 * time.Second
	// longestHidden bounds the wait for a pod's status to show its exit. The kubelet writes it afresh within this time.
	longestHidden = 90 * time.Second
)

// Phase is the PodAutoscaler's Active condition.
type Phase uint8

const (
	// Activating is waiting for enough ready pods.
	Activating Phase = iota
	// Active has them.
	Active
	// Inactive wants no pod, and is on its way to zero or there.
	Inactive
	// TimedOut is Inactive after failing to get a ready pod.
	TimedOut
)

// Input is what is known of a Revision at one moment.
type Input struct {
	// Desired is the rules' count; Current the count last asked for.
	Desired, Current, Ready int32
	// Threshold is the ready pods that make the Revision ready or active.
	Threshold int32
	// Keep is the pods that stay through the handshake; 0 skips it.
	Keep int32
	// Window is how long a Revision stays active at the least.
	Window time.Duration
	// Demanded is set while there is demand.
	Demanded bool
	Unrouted bool
	// Displaced is set when the last pod is wanted for something else, so only
	// what makes it safe to remove may keep it.
	Displaced bool
	// Waiting is set while pods wait for room, or for a Stop to end, which is no
	// fault of the Revision.
	Waiting bool
	// ExitHidden is set while Serving could not read why a pod exited.
	ExitHidden bool
}

// State is where a Revision is in its life. The zero value is a new Revision
// at time 0.
type State struct {
	Phase Phase
	// Since is when Phase began.
	Since time.Duration
	// Initialized is set for good once the Revision has had its first pods.
	Initialized bool

	// parked is kept because a parked Revision sleeps: its next step may be the one that routes it.
	parked bool
	// probed is set once the activator has answered for the inactive Revision;
	// it has then been in the path from proxySince.
	probed     bool
	proxySince time.Duration
}

// Wake gives a Revision that has timed out another try. It is for when there is demand.
func (s *State) Wake(now time.Duration) {
	if s.Resting() {
		s.enter(now, Activating)
	}
}

// observe takes in the pods.
func (s *State) observe(now time.Duration, c *Config, in *Input) {
	s.Initialized = s.Initialized || in.Ready >= in.Threshold
	wasParked := s.parked
	s.parked = s.Phase == Activating && !s.Initialized && in.Unrouted && in.Current == 0
	switch {
	case s.parked || wasParked:
		s.Since = now // It may have slept, and the deadline runs from when it has a pod again.
	case s.Phase == Activating && !s.Initialized && in.Waiting && !in.Unrouted:
		s.Since = now // The deadline runs from when there is room.
	case !s.Initialized && in.Ready == 0 && !in.Demanded && s.overdue(now, c, in):
		s.enter(now, TimedOut)
	}
}

// Parked reports whether the Revision is unrouted, and lost its first pod before that
// was ready. It has shown nothing, so it is neither ready nor failed until it gets another.
func (s *State) Parked() bool { return s.parked }

// Resting reports whether the Revision timed out without ever being ready. It
// then stays at zero, whatever its floors, until a request comes.
func (s *State) Resting() bool { return s.Phase == TimedOut && !s.Initialized }

// Step returns the count to ask for, and whether the handshake waits for a
// probe of the activator. The count is Desired, except on the way to zero.
func (s *State) Step(now time.Duration, c *Config, in *Input) (replicas int32, probe bool) {
	wasResting := s.Resting()
	s.observe(now, c, in)
	// The count was decided before the time-out, which sets the floors aside.
	if in.Desired > 0 && s.Resting() == wasResting {
		switch {
		case s.Resting():
		case in.Ready >= max(in.Threshold, 1):
			s.enter(now, Active)
		default:
			s.enter(now, Activating)
		}
		return in.Desired, false
	}

	keep := min(in.Keep, in.Current)
	if !s.deactivate(now, c, in) {
		return keep, false
	}
	if s.Phase == TimedOut && !in.Displaced && now-s.Since < postMortem {
		return keep, false
	}
	// With no ready pod, Serving has the activator in the path already.
	if keep == 0 || in.Ready == 0 {
		return 0, false
	}
	if !in.Unrouted && !in.Displaced && now-s.Since < c.Retention {
		return keep, false
	}
	if !s.probed || now-s.proxySince < c.Grace {
		return keep, !s.probed
	}
	return 0, false
}

// deactivate moves a Revision that wants no pod on towards Inactive, and
// reports whether it is there.
func (s *State) deactivate(now time.Duration, c *Config, in *Input) bool {
	if s.Phase == Activating && in.Ready > 0 && s.Initialized {
		s.enter(now, Active)
	}
	switch {
	case s.Phase == Inactive || s.Phase == TimedOut:
	case s.Initialized && (in.Unrouted || in.Displaced || in.Current == 0):
		s.enter(now, Inactive)
	case s.overdue(now, c, in):
		s.enter(now, TimedOut)
	case s.Phase == Active && now-s.Since >= in.Window:
		s.enter(now, Inactive)
	default:
		// A starting pod may finish starting: calling a Revision inactive before
		// it has been ready would fail it.
		return false
	}
	return true
}

// Probed records that the activator answered for the Revision, and has been in
// its path for proxyFor.
func (s *State) Probed(now, proxyFor time.Duration) {
	if s.Phase == Inactive || s.Phase == TimedOut {
		s.probed, s.proxySince = true, now-proxyFor
	}
}

func (s *State) overdue(now time.Duration, c *Config, in *Input) bool {
	late := now - s.Since - c.ProgressDeadline - failureMargin
	return s.Phase == Activating && late >= 0 && (!in.ExitHidden || late >= longestHidden)
}

func (s *State) enter(now time.Duration, p Phase) {
	if s.Phase != p {
		s.Phase, s.Since, s.probed = p, now, false
	}
}
