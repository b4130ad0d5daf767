package attachment

import "time"

// Selector is where Serving's autoscaler Service leads.
type Selector uint8

// Elsewhere is neither the stock autoscaler nor the relay.
const (
	ToKPA Selector = iota
	ToRelay
	Elsewhere
)

// Evidence is the report path as it is found at one moment.
type Evidence struct {
	Selector Selector
	// Managed is false where the user has kept the selector for themselves.
	Managed bool
	// WouldRevert says that the Service has an owner, and that nothing would keep it from reverting the selector.
	WouldRevert bool

	// KPAReady says that the stock autoscaler has a ready pod.
	KPAReady bool
	// Restarted is the time in the mark that the last restart left on the stock autoscaler.
	Restarted time.Time

	Relays     Relays
	Activators Activators
}

// RecentFor is how long the Service's endpoints and the activators' dials may lag behind a relay that has started.
const RecentFor = time.Minute

// Relays counts the relay pods.
type Relays struct {
	// Ready pods have reached the stock autoscaler. Answering of them also answer the controller.
	Ready, Answering int
	// Isolated of those say that they have since lost the stock autoscaler.
	Isolated int
	// Recent of those that answer have run for less than RecentFor.
	Recent int
	// Silent pods, ready or not, do not answer, so nobody knows which sockets they hold.
	Silent int
}

// Activators counts the running activators. Each is in one class.
type Activators struct {
	// Connected ones have a socket that a relay holds.
	Connected int
	// Direct ones say that they have a socket, though no relay holds it.
	Direct int
	// CutOff ones say that they have no socket.
	CutOff int
	// Quiet ones are ready, and say nothing.
	Quiet int
	// Hung ones are unready for a reason of their own: they do not listen, or do not reply.
	Hung int
	// Unready ones cannot be asked why.
	Unready int
}

// isolated says that the stock autoscaler is up, and that no relay is known to reach it.
func (e Evidence) isolated() bool {
	return e.KPAReady && e.Relays.usable() && e.Relays.Isolated == e.Relays.Answering
}

func (r Relays) usable() bool { return r.Answering > 0 }

// justBack says that none of them was there a short while ago.
func (r Relays) justBack() bool { return r.usable() && r.Recent == r.Answering }

// failing ones have no socket, for whatever reason.
func (a Activators) failing() int { return a.CutOff + a.Hung + a.Unready }

// bypassing ones seem to be connected to the stock autoscaler.
func (a Activators) bypassing() int { return a.Direct + a.Quiet }
