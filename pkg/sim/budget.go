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
			Bid: allocate.Bid{Name: s.prefix + r.Name, Asked: r.Asked}, Cost: s.cost, Priority: s.priority, Live: r.Asked, Terminating: r.Terminating,
		})
	}
	var all []allocate.Member
	for _, seat := range s.pool.seats {
		all = append(all, seat.members...)
	}
	s.pool.ledger.Reset(s.pool.Limits, all)
}

// Answer implements scaler.Budget.
func (s *Seat) Answer(bids []allocate.Bid) {
	for i := range bids {
		bids[i].Name = s.prefix + bids[i].Name
	}
	s.pool.ledger.Answer(bids)
}
