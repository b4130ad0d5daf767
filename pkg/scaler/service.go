package scaler

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
)

// Service decides for the Revisions of one Service together. A lone Revision is a
// Service of one. The zero value is ready to use. It is not safe for concurrent use.
type Service struct {
	// rollout is nil while the Service has only one Revision.
	rollout    *rollout.Rollout
	prewarming prewarming
	bids       []allocate.Bid
}

// Snapshot is a Service at one moment.
type Snapshot struct {
	// Route is where the traffic goes. Revisions is those, of any class, that have
	// a share of it or that have or await pods, oldest first. A lone Revision needs neither.
	Route     *rollout.Route
	Revisions []rollout.Revision
	// Members is the Revisions to decide for. One that is asleep, and neither among Revisions nor pre-warmed, may be left out.
	Members []*Member
	// Budget is nil if there is none.
	Budget Budget
}

// Budget is the limits that a Service shares with others, as an allocate.Ledger keeps them.
type Budget interface {
	Answer([]allocate.Bid)
}

// Member is a Revision that Headroom decides for.
type Member struct {
	Name string
	*Scaler
	World World
	// Plan is what the latest Step decided.
	Plan Plan
}

// Step sets the Plan of each member. It may run at any time, and any number of
// times. No claim depends on what is granted, so each part runs once.
func (s *Service) Step(now time.Duration, snap *Snapshot) {
	r := s.follow(now, snap)

	// 1. What is each Revision's load, and 2. what does it want for itself?
	for _, m := range snap.Members {
		m.begin(r)
		m.want(now, m.observe(now))
		m.tellRollout(now)
	}

	// 3. What do the traffic that is moving and the traffic that is expected add to that?
	if r != nil {
		r.Advance(now)
	}
	s.prewarming.step(now, snap.Members)
	for _, m := range snap.Members {
		m.takeRole(now)
	}

	// 4. Who makes way, if that is more than there is room for?
	if r != nil {
		r.Divide(now)
	}
	s.askBudget(snap)

	// 5. What does Serving need around that count?
	for _, m := range snap.Members {
		m.live(now, r)
	}
}

// Load is the load on all of the Service's Revisions, and false for a lone one.
func (s *Service) Load() (float64, bool) {
	if s.rollout == nil {
		return 0, false
	}
	return s.rollout.Load(), true
}

func (s *Service) follow(now time.Duration, snap *Snapshot) *rollout.Rollout {
	if len(snap.Revisions) == 0 {
		s.rollout = nil
		return nil
	}
	if s.rollout == nil {
		s.rollout = &rollout.Rollout{}
	}
	s.rollout.Observe(now, snap.Route, snap.Revisions)
	return s.rollout
}

// askBudget makes all of the Service's claims at once, so that the budget never sees half of a change.
func (s *Service) askBudget(snap *Snapshot) {
	if snap.Budget == nil {
		return
	}
	s.bids = s.bids[:0]
	for _, m := range snap.Members {
		s.bids = append(s.bids, m.bid())
	}
	snap.Budget.Answer(s.bids)
	for i, m := range snap.Members {
		m.Plan.Allowance = s.bids[i].Allowance
	}
}
