package allocate

import "container/heap"

// strideAfter is the count above which a member is given several pods in a
// turn. It bounds the work, at a loss of fairness of one part in this many.
const strideAfter = 1024

// everybody stands for any priority.
const everybody = -1

// standing is a Member's working state during an allocation.
type standing struct {
	rank   int
	weight float64
	// pods rises towards goal. Those up to base are left out of its level.
	pods, goal, base int32
	share, grant     int32
	// stoppedBy is the last limit that had no room for it.
	stoppedBy int
}

// allocate works out every Allowance.
//
// With 8 GPUs, A claiming a demand of 2 and a buffer of 4, and B a demand of 5:
// the demands take 7 and A's buffer the rest, so the shares are 3 and 5. If A
// has 6 pods, B's grant is 2 until three of them have gone.
func (l *Ledger) allocate(changed func(name string)) {
	// Shares divide the whole of each limit, as if no pod existed.
	for i, limit := range l.limits {
		l.room[i] = limit.Amount
	}
	for i := range l.members {
		m := &l.members[i]
		m.pods, m.share = 0, m.Claim.Want
	}
	l.serveTiers()

	// Grants keep what is there already, and divide what no pod holds.
	for i, limit := range l.limits {
		l.room[i] = max(limit.Amount-l.held(i), 0)
	}
	for i := range l.members {
		m := &l.members[i]
		m.share, m.pods = m.pods, min(m.pods, m.Asked)
	}
	l.serveTiers()

	for i := range l.members {
		m := &l.members[i]
		m.grant = m.pods
		var next Allowance
		if m.grant < m.Claim.Want {
			next = Allowance{l.limits[m.stoppedBy].Budget, m.share, m.grant, m.Claim.Unproven}
		}
		if next != m.Allowance {
			m.Allowance = next
			changed(m.Name)
		}
	}
}

// serveTiers hands out the room: all floors, and then for each priority in turn
// demand and buffers. Floors and demand level whole holdings, so that a floor is
// no way to jump the queue. Buffers level the spare pods alone.
func (l *Ledger) serveTiers() {
	l.serve(everybody, func(c *Claim) (base, goal int32) { return 0, c.proven(c.Floor) })
	for _, priority := range l.priorities {
		l.serve(priority, func(c *Claim) (base, goal int32) { return 0, c.proven(c.Demand - c.Shared) })
		l.serve(priority, func(c *Claim) (base, goal int32) { return 0, c.proven(c.Demand) })
		l.serve(priority, func(c *Claim) (base, goal int32) { return c.Demand, c.proven(c.Want) })
	}
	l.serve(everybody, func(c *Claim) (base, goal int32) { return 0, c.Want })
}

// proven is as many of pods as the Revision may take from others.
func (c *Claim) proven(pods int32) int32 {
	if c.Unproven {
		return min(pods, 1)
	}
	return pods
}

// serve gives each next pod to the member that has least, until all have
// reached their goals or have no room for another.
func (l *Ledger) serve(priority int, tier func(*Claim) (base, goal int32)) {
	l.queue = l.queue[:0]
	for i := range l.members {
		m := &l.members[i]
		if priority != everybody && m.Priority != priority {
			continue
		}
		m.base, m.goal = tier(&m.Claim)
		m.goal = min(m.goal, m.share)
		if m.weight == 0 {
			m.pods = max(m.pods, m.goal)
		} else if m.pods < m.goal {
			l.queue = append(l.queue, m)
		}
	}
	heap.Init(&l.queue)
	for len(l.queue) > 0 {
		m := l.queue[0]
		turn := min(1+m.pods/strideAfter, m.goal-m.pods)
		if l.give(m, turn) < turn || m.pods == m.goal {
			heap.Pop(&l.queue)
		} else {
			heap.Fix(&l.queue, 0)
		}
	}
}

// give adds as many of pods as there is room for, and returns how many that was.
func (l *Ledger) give(m *Member, pods int32) int32 {
	for i, cost := range m.Cost {
		if cost > 0 && l.room[i]/cost < int64(pods) {
			pods, m.stoppedBy = int32(l.room[i]/cost), i //nolint:gosec // It is below pods.
		}
	}
	for i, cost := range m.Cost {
		l.room[i] -= int64(pods) * cost
	}
	m.pods += pods
	return pods
}

// queue is a heap of members, with the one whose turn it is on top.
type queue []*Member

// Less puts first, of two equals, the one that has the pod already. That is
// what keeps a pod from passing back and forth between them.
func (q *queue) Less(i, j int) bool {
	a, b := (*q)[i], (*q)[j]
	if x, y := float64(a.pods-a.base)*a.weight, float64(b.pods-b.base)*b.weight; x != y {
		return x < y
	}
	if x, y := a.Asked > a.pods, b.Asked > b.pods; x != y {
		return x
	}
	return a.rank < b.rank
}

func (q *queue) Len() int      { return len(*q) }
func (q *queue) Swap(i, j int) { (*q)[i], (*q)[j] = (*q)[j], (*q)[i] }
func (q *queue) Push(m any)    { *q = append(*q, m.(*Member)) }

func (q *queue) Pop() any {
	m := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return m
}
