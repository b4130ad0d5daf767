package allocate

// Ledger is the budgets of one namespace, and each Revision's latest claim on
// them. The zero value limits nothing. It is not safe for concurrent use.
type Ledger struct {
	// Changed, if set, is called for each member whose Allowance, or place in a Report, is no longer what it was.
	Changed func(name string)

	limits  []Limit
	members []Member
	byName  map[string]*Member

	allocator Allocator
	before    []Allowance
}

// Reset replaces the limits and the members, which the Ledger then owns. The
// members come oldest first. One that has made a Bid keeps it; any other is
// taken to need the pods that it has.
func (l *Ledger) Reset(limits []Limit, members []Member) {
	before := l.byName
	l.limits, l.members, l.byName = limits, members, make(map[string]*Member, len(members))
	for i := range members {
		m := &members[i]
		if old := before[m.Name]; old != nil && old.claimed {
			m.Bid, m.claimed = old.Bid, true
		} else {
			m.Claim = Claim{Busy: m.Asked}
			m.Claim.Raise(Demand, m.Asked)
		}
		l.byName[m.Name] = m
	}
	l.divide()
	for name, old := range before {
		if l.byName[name] == nil && old.Allowance != (Allowance{}) {
			l.tell(name)
		}
	}
}

// Answer takes in the bids of one Service's Revisions together, and sets the
// Allowance of each. The pods that this lets one add are booked for it until its
// next Bid, so it may write them at any time before then. It allocates no memory.
func (l *Ledger) Answer(bids []Bid) {
	var renewed bool
	for i := range bids {
		bid := &bids[i]
		m := l.byName[bid.Name]
		if m == nil {
			continue
		}
		if bid.Allowance = m.Allowance; m.claimed && m.Bid == *bid {
			continue
		}
		if m.Allowance.By != "" && m.Claim.UpTo != bid.Claim.UpTo {
			l.tell(m.Name) // It may be held to the same pods, but is short of another number.
		}
		m.Bid, m.claimed, renewed = *bid, true, true
	}
	if renewed {
		l.divide()
	}
	for i := range bids {
		if m := l.byName[bids[i].Name]; m != nil {
			bids[i].Allowance, m.Asked = m.Allowance, max(m.Asked, m.pods)
		}
	}
}

// Withdraw drops the claim of a Revision that is gone. Its pods still count.
func (l *Ledger) Withdraw(name string) {
	if m := l.byName[name]; m != nil {
		m.Claim, m.Unseen, m.claimed = Claim{}, 0, false
		l.divide()
	}
}

// Allowance returns a Revision's present Allowance.
func (l *Ledger) Allowance(name string) Allowance {
	if m := l.byName[name]; m != nil {
		return m.Allowance
	}
	return Allowance{}
}

// Use is how much of a Limit is taken.
type Use struct {
	Limit
	Used int64
}

// Report returns the use of a budget's limits, and the bids that it holds back.
func (l *Ledger) Report(budget string) (use []Use, short []Bid) {
	for i, limit := range l.limits {
		if limit.Name == budget {
			use = append(use, Use{limit, occupied(l.members, i)})
		}
	}
	for i := range l.members {
		if m := &l.members[i]; m.Allowance.By == budget {
			short = append(short, m.Bid)
		}
	}
	return use, short
}

func (l *Ledger) divide() {
	l.before = l.before[:0]
	for i := range l.members {
		l.before = append(l.before, l.members[i].Allowance)
	}
	l.allocator.Divide(l.limits, l.members)
	for i := range l.members {
		if m := &l.members[i]; m.Allowance != l.before[i] {
			l.tell(m.Name)
		}
	}
}

func (l *Ledger) tell(name string) {
	if l.Changed != nil {
		l.Changed(name)
	}
}
