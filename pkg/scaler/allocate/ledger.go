// Package allocate shares limits on resources among a namespace's Revisions.
//
// It is pure. The allocation depends on the limits, the claims and the pods
// that exist, and on nothing that happened before.
package allocate

import (
	"math"
	"slices"
)

// Claim is the pods that a Revision would have with no budget, by urgency.
// Each includes the one before: Floor <= Demand <= Want.
type Claim struct {
	Floor, Demand, Want int32
	// Shared is the pods of Demand that are for load which another Revision
	// claims too, as in a deploy. They come after everybody's other demand.
	Shared int32
	// Unproven is set until a pod has been ready. All but one of its pods come last.
	Unproven bool
	// Shed is the pods that were given up so soon after they were asked for
	// that they may exist without having been seen.
	Shed int32
}

// Allowance is how a budget holds a Revision back. The zero value is not at all.
type Allowance struct {
	// By names the budget.
	By string
	// Share is the pods that are the Revision's due. Grant is those that it may
	// ask for now, which is fewer while others' pods are still leaving.
	Share, Grant int32
	// Provisional is set if they are for a Claim that is Unproven.
	Provisional bool
}

// Limit is one resource of one budget.
type Limit struct {
	Budget, Resource string
	Amount           int64
}

// Member is a Revision's place in a Ledger.
type Member struct {
	Name string
	// Cost is what one pod takes of each Limit; 0 where that does not cover it.
	Cost []int64
	// Priority is 0 for the most important.
	Priority int
	// Live and Terminating are the pods that exist.
	Live, Terminating int32
	// Asked is the highest count that the Deployment has or may be about to have.
	Asked int32

	Claim     Claim
	Allowance Allowance

	// claimed is set once the Revision has spoken for itself.
	claimed bool
	standing
}

// held is the pods that take up resources, or soon will.
func (m *Member) held() int64 {
	return max(int64(max(m.Asked, m.Live))+int64(m.Terminating), int64(m.Asked)+int64(m.Claim.Shed))
}

// Ledger is the budgets of one namespace. The zero value limits nothing. It is
// not safe for concurrent use.
type Ledger struct {
	limits  []Limit
	members []Member
	byName  map[string]*Member

	// priorities is those that the members have, in order.
	priorities []int

	room  []int64
	queue queue
}

// Reset replaces the limits and the members, which the Ledger then owns, and
// calls changed for each Allowance that is no longer what it was. The members
// come oldest first. One that has made a Claim keeps it, and its Asked; any
// other is taken to need the pods it has.
func (l *Ledger) Reset(limits []Limit, members []Member, changed func(name string)) {
	before := l.byName
	*l = Ledger{limits: limits, members: members, byName: make(map[string]*Member, len(members)), room: make([]int64, len(limits))}
	for i := range members {
		m := &members[i]
		l.byName[m.Name] = m
		m.rank, m.weight = i, l.weigh(m)
		l.priorities = append(l.priorities, m.Priority)
		m.Claim = Claim{Demand: m.Asked, Want: m.Asked}
		if old := before[m.Name]; old != nil && old.claimed {
			m.Claim, m.Asked, m.Allowance, m.claimed = old.Claim, old.Asked, old.Allowance, true
		}
	}
	slices.Sort(l.priorities)
	l.priorities = slices.Compact(l.priorities)
	l.allocate(changed)
	for name, old := range before {
		if l.byName[name] == nil && old.Allowance != (Allowance{}) {
			changed(name)
		}
	}
}

// Claim records what a Revision wants and has asked for, and returns its
// Allowance. The pods that this lets it add are held for it until its next
// Claim, so it may write them at any time before then. It calls changed for
// each member whose Allowance, or place in a Report, is no longer what it was,
// and does not allocate memory.
func (l *Ledger) Claim(name string, claim Claim, asked int32, changed func(name string)) Allowance {
	m := l.byName[name]
	if m == nil {
		return Allowance{}
	}
	if !m.claimed || m.Claim != claim || m.Asked != asked {
		allowed, renewed := m.Allowance, m.Claim != claim
		m.Claim, m.Asked, m.claimed = claim, asked, true
		l.allocate(changed)
		if renewed && m.Allowance == allowed && allowed.By != "" {
			changed(name) // It is held to the same pods, but is short of another number.
		}
	}
	m.Asked = max(asked, m.grant)
	return m.Allowance
}

// Withdraw drops the claim of a Revision that is gone. Its pods still count.
func (l *Ledger) Withdraw(name string, changed func(name string)) {
	if m := l.byName[name]; m != nil {
		m.Claim, m.claimed = Claim{}, false
		l.allocate(changed)
	}
}

// Allowance returns a Revision's present Allowance.
func (l *Ledger) Allowance(name string) Allowance {
	if m := l.byName[name]; m != nil {
		return m.Allowance
	}
	return Allowance{}
}

// Use is how much of a Limit is held.
type Use struct {
	Limit
	Held int64
}

// Report returns the use of a budget's limits, and the members that it holds back.
func (l *Ledger) Report(budget string) (use []Use, short []Member) {
	for i, limit := range l.limits {
		if limit.Budget == budget {
			use = append(use, Use{limit, l.held(i)})
		}
	}
	for _, m := range l.members {
		if m.Allowance.By == budget {
			short = append(short, m)
		}
	}
	return use, short
}

// held is how much of a limit the pods take up. It saturates.
func (l *Ledger) held(limit int) int64 {
	var sum int64
	for i := range l.members {
		pods, cost := l.members[i].held(), l.members[i].Cost[limit]
		if cost > 0 && pods > (math.MaxInt64-sum)/cost {
			return math.MaxInt64
		}
		sum += pods * cost
	}
	return sum
}

// weigh returns the largest fraction of any limit that one pod takes, which
// makes pods of different sizes and resources comparable.
func (l *Ledger) weigh(m *Member) float64 {
	var weight float64
	for i, limit := range l.limits {
		weight = max(weight, float64(m.Cost[i])/float64(max(limit.Amount, 1)))
	}
	return weight
}
