// Package allocate divides scarce room among Revisions, whether a budget, a
// surge limit, a quota or the nodes made it scarce.
//
// It is pure. The result depends on the limits, the claims and the pods that
// exist, and on nothing that happened before.
package allocate

import (
	"container/heap"
	"math"
	"slices"
)

// strideAfter is the count above which a member is given several pods in a
// turn. It bounds the work, at a loss of fairness of one part in this many.
const strideAfter = 1024

// everybody stands for any priority.
const everybody = -1

// Limit is how much there is of one resource.
type Limit struct {
	// Name is that of the budget, or of whatever else sets the limit.
	Name, Resource string
	Amount         int64
}

// Member is a Revision among those that share some Limits.
type Member struct {
	Bid
	// Cost is what one pod takes of each Limit; 0 where that does not cover it.
	Cost []int64
	// Priority is 0 for the most important.
	Priority int
	// Live and Terminating are the pods that exist.
	Live, Terminating int32

	// claimed is set once the Revision has spoken for itself.
	claimed bool
	standing
}

// standing is a Member's working state during an allocation.
type standing struct {
	rank   int
	weight float64
	// pods rises towards goal, and never past most. Those up to base are left out of its level.
	pods, goal, most, base int32
	// stoppedBy is the last limit that had no room for it.
	stoppedBy int
}

// occupied is the pods that take up resources, or soon will.
func (m *Member) occupied() int64 {
	return max(int64(max(m.Asked, m.Live))+int64(m.Terminating), int64(m.Asked)+int64(m.Unseen))
}

// Allocator keeps only its scratch space, so that it allocates no memory once that has grown.
type Allocator struct {
	limits  []Limit
	members []Member
	// priorities is those that the members have, in order.
	priorities []int
	left       []int64
	queue      queue
}

// Divide sets the Allowance of each member. They come oldest first.
//
// With 8 GPUs, A claiming a demand of 2 and a buffer of 4, and B a demand of 5:
// the demands take 7 and A's buffer the rest, so the shares are 3 and 5. If A
// has 6 pods, B's grant is 2 until three of them have gone.
func (a *Allocator) Divide(limits []Limit, members []Member) {
	a.limits, a.members, a.priorities = limits, members, a.priorities[:0]
	for i := range members {
		m := &members[i]
		m.standing = standing{rank: i, weight: weigh(limits, m), most: m.Claim.Want()}
		a.priorities = append(a.priorities, m.Priority)
	}
	slices.Sort(a.priorities)
	a.priorities = slices.Compact(a.priorities)

	// Shares divide the whole of each limit, as if no pod existed.
	a.offer(func(int) int64 { return 0 })
	a.serveTiers()
	a.feedStarved()

	// Grants keep what is there already, and divide what no pod occupies.
	a.offer(func(limit int) int64 { return occupied(members, limit) })
	for i := range members {
		m := &members[i]
		m.most, m.pods = m.pods, min(m.pods, m.Asked)
	}
	a.serveTiers()

	for i := range members {
		m := &members[i]
		if m.Allowance = (Allowance{}); m.pods < m.Claim.Want() {
			m.Allowance = Allowance{limits[m.stoppedBy].Name, m.most, m.pods}
		}
	}
}

// offer makes each limit available, less what is taken of it.
func (a *Allocator) offer(taken func(limit int) int64) {
	a.left = a.left[:0]
	for i, limit := range a.limits {
		a.left = append(a.left, max(limit.Amount-taken(i), 0))
	}
}

// feedStarved gives a first pod to each member that has requests and no share,
// from pods that are idle and are neither a floor nor a buffer. No priority protects those.
func (a *Allocator) feedStarved() {
	if !slices.ContainsFunc(a.members, func(m Member) bool { return m.pods < min(m.Claim.Busy, m.most, 1) }) {
		return
	}
	for i := range a.members {
		m, c := &a.members[i], &a.members[i].Claim
		idle := max(m.pods-max(c.UpTo[Floor], c.Busy+c.UpTo[Buffer]-c.UpTo[Overlap]), 0)
		for limit, cost := range m.Cost {
			a.left[limit] += int64(idle) * cost
		}
		m.pods -= idle
	}
	for _, priority := range a.priorities {
		a.serve(priority, func(m *Member) (base, goal int32) { return 0, min(m.Claim.Busy, 1) })
	}
	a.serveTiers()
}

// serveTiers hands out the room. A priority's buffers come before the next one's demand, and its held pods do not.
func (a *Allocator) serveTiers() {
	a.serveTier(everybody, Pinned)
	a.serveTier(everybody, Floor)
	for _, priority := range a.priorities {
		a.serveTier(priority, Demand)
		a.serveTier(priority, Overlap)
		a.serveTier(priority, Buffer)
	}
	for _, priority := range a.priorities {
		a.serveTier(priority, Held)
	}
	a.serveTier(everybody, Surplus)
}

// serveTier levels whole holdings where pods are needed, so that a floor is no
// way to jump the queue. Where they are spare, it levels the spare pods alone.
func (a *Allocator) serveTier(priority int, t Tier) {
	a.serve(priority, func(m *Member) (base, goal int32) {
		if t >= Buffer {
			base = m.Claim.UpTo[Overlap]
		}
		return base, m.Claim.UpTo[t]
	})
}

// serve gives each next pod to the member that has least, until all have
// reached their goals or have no room for another.
func (a *Allocator) serve(priority int, aim func(*Member) (base, goal int32)) {
	a.queue = a.queue[:0]
	for i := range a.members {
		m := &a.members[i]
		if priority != everybody && m.Priority != priority {
			continue
		}
		m.base, m.goal = aim(m)
		m.goal = min(m.goal, m.most)
		if m.weight == 0 {
			m.pods = max(m.pods, m.goal)
		} else if m.pods < m.goal {
			a.queue = append(a.queue, m)
		}
	}
	heap.Init(&a.queue)
	for len(a.queue) > 0 {
		m := a.queue[0]
		turn := min(1+m.pods/strideAfter, m.goal-m.pods)
		if a.give(m, turn) < turn || m.pods == m.goal {
			heap.Pop(&a.queue)
		} else {
			heap.Fix(&a.queue, 0)
		}
	}
}

// give adds as many of pods as there is room for, and returns how many that was.
func (a *Allocator) give(m *Member, pods int32) int32 {
	for i, cost := range m.Cost {
		if cost > 0 && a.left[i]/cost < int64(pods) {
			pods, m.stoppedBy = int32(a.left[i]/cost), i //nolint:gosec // It is below pods.
		}
	}
	for i, cost := range m.Cost {
		a.left[i] -= int64(pods) * cost
	}
	m.pods += pods
	return pods
}

// occupied is how much of a limit the pods take up. It saturates.
func occupied(members []Member, limit int) int64 {
	var sum int64
	for i := range members {
		pods, cost := members[i].occupied(), members[i].Cost[limit]
		if cost > 0 && pods > (math.MaxInt64-sum)/cost {
			return math.MaxInt64
		}
		sum += pods * cost
	}
	return sum
}

// weigh returns the largest fraction of any limit that one pod takes, which
// makes pods of different sizes and resources comparable.
func weigh(limits []Limit, m *Member) (weight float64) {
	for i, limit := range limits {
		weight = max(weight, float64(m.Cost[i])/float64(max(limit.Amount, 1)))
	}
	return weight
}
