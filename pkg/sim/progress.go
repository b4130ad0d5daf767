package sim

import "time"

// progress is a Deployment's Progressing condition. Until it has once had all of
// its pods ready, it must gain a pod or a ready pod within each progress deadline.
// Serving fails the Revision for as long as it is overdue.
type progress struct {
	deadline time.Duration
	complete bool
	// at is when asked or ready last rose.
	at           time.Duration
	asked, ready int32
	// missedAt is when it was first overdue, or 0.
	missedAt time.Duration
}

// follow takes in the pods as they are now.
func (p *progress) follow(now time.Duration, f *fleet) (overdue bool) {
	if p.complete {
		return false
	}
	asked, ready := f.asked(), f.readyCount()
	if asked > p.asked || ready > p.ready {
		p.at = now
	}
	p.asked, p.ready, p.complete = asked, ready, ready == asked
	if overdue = !p.complete && now-p.at > p.deadline; overdue && p.missedAt == 0 {
		p.missedAt = p.at + p.deadline
	}
	return overdue
}
