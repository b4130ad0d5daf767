package sim

import (
	"strconv"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
)

// Pool is the limits of a namespace's ScaleBudgets. One value serves one run.
type Pool struct {
	Limits []allocate.Limit

	ledger allocate.Ledger
	seats  []*Seat
}

// Seat is a Service's place in a Pool.
type Seat struct {
	pool *Pool
	// prefix tells its Revisions from those of other Services.
	prefix   string
	cost     []int64
	priority int
	members  []allocate.Member
}

// Join adds a Service. cost is what one of its pods takes of each limit, and priority 0 the most important.
func (p *Pool) Join(cost []int64, priority int) *Seat {
	s := &Seat{pool: p, prefix: strconv.Itoa(len(p.seats)) + "/", cost: cost, priority: priority}
	p.seats = append(p.seats, s)
	return s
}

// observe tells the ledger of the Service's pods.
func (s *Seat) observe(revisions []rollout.Revision) {
	s.members = s.members[:0]
	for i := range revisions {
		r := &revisions[i]
		s.members = append(s.members, allocate.Member{
			Name: s.prefix + r.Name, Cost: s.cost, Priority: s.priority, Live: r.Asked, Asked: r.Asked, Terminating: r.Terminating,
		})
	}
	var all []allocate.Member
	for _, seat := range s.pool.seats {
		all = append(all, seat.members...)
	}
	s.pool.ledger.Reset(s.pool.Limits, all, func(string) {})
}

// claim returns what a Revision may have. With no Seat, that is anything.
func (s *Seat) claim(revision string, claim allocate.Claim, asked int32) allocate.Allowance {
	if s == nil {
		return allocate.Allowance{}
	}
	return s.pool.ledger.Claim(s.prefix+revision, claim, asked, func(string) {})
}
