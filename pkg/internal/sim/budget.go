package sim

import (
	"strconv"

	"github.com/headroom-autoscaler/headroom/pkg/internal/budget"
	"github.com/headroom-autoscaler/headroom/pkg/internal/scaler/service"
)

// Pool is the limits of a namespace's ScaleBudgets. One value serves one run.
type Pool struct {
	Limits []budget.Limit

	ledger budget.Ledger
	seats  []*Seat
}

// Seat is a Service's place in a Pool.
type Seat struct {
	pool *Pool
	// prefix tells its Revisions from those of other Services.
	prefix   string
	cost     []int64
	priority int
	members  []budget.Member
}

// Join adds a Service. cost is what one of its pods takes of each limit, and priority 0 the most important.
func (p *Pool) Join(cost []int64, priority int) *Seat {
	s := &Seat{pool: p, prefix: strconv.Itoa(len(p.seats)) + "/", cost: cost, priority: priority}
	p.seats = append(p.seats, s)
	return s
}

// observe tells the ledger of the Service's pods.
func (s *Seat) observe(revisions []service.Revision) {
	s.members = s.members[:0]
	for i := range revisions {
		r := &revisions[i]
		s.members = append(s.members, budget.Member{
			Name: s.prefix + r.Name, Cost: s.cost, Priority: s.priority, Live: r.Asked, Asked: r.Asked, Terminating: r.Terminating,
		})
	}
	var all []budget.Member
	for _, seat := range s.pool.seats {
		all = append(all, seat.members...)
	}
	s.pool.ledger.Reset(s.pool.Limits, all, func(string) {})
}

// claim returns what a Revision may have. With no Seat, that is anything.
func (s *Seat) claim(revision string, claim budget.Claim, asked int32) budget.Allowance {
	if s == nil {
		return budget.Allowance{}
	}
	return s.pool.ledger.Claim(s.prefix+revision, claim, asked, func(string) {})
}
