package allocate

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

// ledger returns a Ledger in which every member has made its Bid at once.
func ledger(limits []Limit, members []Member) *Ledger {
	l := &Ledger{}
	l.Reset(limits, slices.Clone(members))
	for i, m := range members {
		l.members[i].Bid, l.members[i].claimed = m.Bid, true
	}
	l.divide()
	return l
}

func (l *Ledger) shares() (shares, grants []int32) {
	for _, m := range l.members {
		shares, grants = append(shares, m.most), append(grants, m.pods)
	}
	return shares, grants
}

func (l *Ledger) ask(name string, c Claim, asked int32) Allowance {
	bids := [...]Bid{{Name: name, Claim: c, Asked: asked}}
	l.Answer(bids[:])
	return bids[0].Allowance
}

// claim is of busy pods and a buffer.
func claim(floor, demand, buffer int32) Claim {
	c := Claim{Busy: demand}
	c.Raise(Floor, floor)
	c.Raise(Demand, demand)
	c.Raise(Buffer, buffer)
	return c
}

// with adds pods of another tier.
func with(c Claim, t Tier, pods int32) Claim {
	c.Raise(t, pods)
	return c
}

func gpus(n int64) []Limit { return []Limit{{"gpus", "nvidia.com/gpu", n}} }

func TestAllocation(t *testing.T) {
	member := func(cost int64, has, leaving int32, c Claim) Member {
		return Member{Bid: Bid{Claim: c, Asked: has}, Cost: []int64{cost}, Live: has, Terminating: leaving}
	}
	batch := func(m Member) Member {
		m.Priority = 1
		return m
	}
	unseen := func(m Member) Member {
		m.Unseen = 2
		return m
	}
	idle := func(m Member, busy int32) Member {
		m.Claim.Busy = busy
		return m
	}
	unproven, overlapping := with(claim(1, 1, 1), Surplus, 4), with(claim(0, 2, 2), Overlap, 4)
	for _, tc := range []struct {
		name           string
		limit          int64
		members        []Member
		shares, grants []int32
	}{
		{"demand takes from a buffer", 8, []Member{member(1, 6, 0, claim(0, 2, 6)), member(1, 0, 0, claim(0, 5, 5))}, []int32{3, 5}, []int32{3, 2}},
		{"terminating pods still count", 8, []Member{member(1, 3, 2, claim(0, 2, 6)), member(1, 2, 0, claim(0, 5, 5))}, []int32{3, 5}, []int32{3, 3}},
		{"so do those that were never seen", 8, []Member{unseen(member(1, 3, 0, claim(0, 2, 6))), member(1, 2, 0, claim(0, 5, 5))}, []int32{3, 5}, []int32{3, 3}},
		{"but only once", 8, []Member{unseen(member(1, 3, 2, claim(0, 2, 6))), member(1, 2, 0, claim(0, 5, 5))}, []int32{3, 5}, []int32{3, 3}},
		{"until they have gone", 8, []Member{member(1, 3, 0, claim(0, 2, 6)), member(1, 3, 0, claim(0, 5, 5))}, []int32{3, 5}, []int32{3, 5}},
		{"a floor takes from demand", 8, []Member{member(1, 0, 0, claim(0, 9, 9)), member(1, 0, 0, claim(6, 6, 6))}, []int32{2, 6}, []int32{2, 6}},
		{"a floor does not jump the queue", 8, []Member{member(1, 0, 0, claim(3, 9, 9)), member(1, 0, 0, claim(0, 9, 9))}, []int32{4, 4}, []int32{4, 4}},
		{"spares are shared evenly", 8, []Member{member(1, 0, 0, claim(0, 5, 7)), member(1, 0, 0, claim(0, 1, 3))}, []int32{6, 2}, []int32{6, 2}},
		{"a deploy with floors that do not both fit", 8, []Member{member(1, 5, 0, claim(5, 5, 5)), member(1, 1, 0, claim(5, 5, 5))}, []int32{4, 4}, []int32{4, 3}},
		{"the odd pod stays with the younger", 5, []Member{member(1, 2, 0, claim(0, 9, 9)), member(1, 3, 0, claim(0, 9, 9))}, []int32{2, 3}, []int32{2, 3}},
		{"fair in GPUs, not in pods", 8, []Member{member(4, 0, 0, claim(0, 9, 9)), member(1, 0, 0, claim(0, 9, 9))}, []int32{1, 4}, []int32{1, 4}},
		{"a pod with no GPU is free", 0, []Member{member(0, 0, 0, claim(0, 9, 9)), member(1, 1, 0, claim(1, 1, 1))}, []int32{9, 0}, []int32{9, 0}},
		{"an idle priority keeps its buffer", 6, []Member{batch(member(1, 6, 0, claim(0, 12, 12))), member(1, 0, 0, claim(0, 0, 1))}, []int32{5, 1}, []int32{5, 0}},
		{"a priority takes demand and buffer", 6, []Member{batch(member(1, 1, 0, claim(0, 12, 12))), member(1, 5, 0, claim(0, 4, 5))}, []int32{1, 5}, []int32{1, 5}},
		{"but no floor", 6, []Member{batch(member(1, 2, 0, claim(2, 12, 12))), member(1, 4, 0, claim(0, 9, 9))}, []int32{2, 4}, []int32{2, 4}},
		{"held pods give way to any priority", 6, []Member{batch(member(1, 0, 0, claim(0, 2, 2))), member(1, 6, 0, with(claim(0, 3, 4), Held, 6))}, []int32{2, 4}, []int32{0, 4}},
		{"an idle margin starves nobody", 6, []Member{batch(member(1, 0, 0, claim(0, 2, 2))), idle(member(1, 6, 0, claim(0, 6, 6)), 4)}, []int32{1, 5}, []int32{0, 5}},
		{"but a buffer may", 6, []Member{batch(member(1, 0, 0, claim(0, 2, 2))), idle(member(1, 6, 0, claim(0, 6, 8)), 4)}, []int32{0, 6}, []int32{0, 6}},
		{"and so may busy pods", 6, []Member{batch(member(1, 0, 0, claim(0, 2, 2))), idle(member(1, 6, 0, claim(0, 9, 9)), 6)}, []int32{0, 6}, []int32{0, 6}},
		{"an unproven floor takes one busy pod", 4, []Member{member(1, 4, 0, claim(0, 4, 4)), member(1, 0, 0, unproven)}, []int32{3, 1}, []int32{3, 0}},
		{"and what nobody wants", 8, []Member{member(1, 5, 0, claim(0, 4, 5)), member(1, 0, 0, unproven)}, []int32{5, 3}, []int32{5, 3}},
		{"a deploy leaves another's demand alone", 8, []Member{
			member(1, 4, 0, claim(0, 4, 4)), member(1, 2, 0, overlapping), member(1, 2, 0, overlapping),
		}, []int32{4, 2, 2}, []int32{4, 2, 2}},
		{"huge numbers", math.MaxInt64, []Member{member(1, 0, 0, claim(0, 0, math.MaxInt32)), member(math.MaxInt64/2, 0, 0, claim(0, 1, 1))}, []int32{math.MaxInt32, 1}, []int32{math.MaxInt32, 1}},
	} {
		shares, grants := ledger(gpus(tc.limit), tc.members).shares()
		if diff := cmp.Diff([][]int32{tc.shares, tc.grants}, [][]int32{shares, grants}); diff != "" {
			t.Errorf("%s: shares and grants (-want +got):\n%s", tc.name, diff)
		}
	}
}

func TestARevisionThatHasNotClaimedKeepsItsPods(t *testing.T) {
	var l Ledger
	l.Reset(gpus(8), []Member{{Bid: Bid{Name: "quiet", Asked: 6}, Cost: []int64{1}}, {Bid: Bid{Name: "spares"}, Cost: []int64{1}}})
	if got, want := l.ask("spares", claim(0, 0, 8), 0), (Allowance{By: "gpus", Share: 2, Grant: 2}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLiftingABudgetTellsThoseItHeldBack(t *testing.T) {
	l := ledger(gpus(1), []Member{{Bid: Bid{Name: "a", Claim: claim(0, 0, 2)}, Cost: []int64{1}}})
	var told []string
	l.Changed = func(name string) { told = append(told, name) }
	l.Reset(nil, nil)
	if !slices.Equal(told, []string{"a"}) || l.ask("a", claim(0, 0, 2), 1) != (Allowance{}) {
		t.Errorf("told %v, or a is still held back", told)
	}
}

func TestANewClaimIsToldOnlyIfItChangesAReport(t *testing.T) {
	l := ledger(gpus(3), []Member{{Bid: Bid{Name: "a", Asked: 3, Claim: claim(0, 1, 2)}, Cost: []int64{1}}})
	var got []int
	for _, c := range []Claim{claim(0, 2, 3), claim(0, 2, 5), claim(0, 2, 5), claim(0, 5, 5), claim(0, 9, 9)} {
		told := 0
		l.Changed = func(string) { told++ }
		l.ask("a", c, 3)
		got = append(got, told)
	}
	if diff := cmp.Diff([]int{0, 1, 0, 1, 1}, got); diff != "" {
		t.Error(diff)
	}
}

func drawClaim(t *rapid.T) Claim {
	n := rapid.SliceOfN(rapid.Int32Range(0, 10), 3, 3).Draw(t, "claim")
	slices.Sort(n)
	return claim(n[0], n[1], n[2])
}

func drawBudgets(t *rapid.T) ([]Limit, []Member) {
	limits := make([]Limit, rapid.IntRange(1, 3).Draw(t, "limits"))
	for i := range limits {
		limits[i] = Limit{Name: fmt.Sprint("b", i), Amount: rapid.Int64Range(0, 30).Draw(t, "amount")}
	}
	members := make([]Member, rapid.IntRange(1, 6).Draw(t, "members"))
	for i := range members {
		members[i] = Member{
			Bid:  Bid{Name: fmt.Sprint(i), Claim: drawClaim(t)},
			Cost: rapid.SliceOfN(rapid.Int64Range(0, 3), len(limits), len(limits)).Draw(t, "cost"),
		}
	}
	return limits, members
}

// fits reports whether the members could have these counts.
func fits(l *Ledger, pods func(*Member) int32) bool {
	for i, limit := range l.limits {
		var sum int64
		for j := range l.members {
			sum += int64(pods(&l.members[j])) * l.members[j].Cost[i]
		}
		if sum > limit.Amount {
			return false
		}
	}
	return true
}

func TestSharesKeepTheTotalsAndTheOrder(t *testing.T) {
	tiers := []func(Claim) int32{
		func(c Claim) int32 { return c.UpTo[Floor] }, func(c Claim) int32 { return c.UpTo[Demand] }, func(c Claim) int32 { return c.Want() },
	}
	rapid.Check(t, func(t *rapid.T) {
		limits, members := drawBudgets(t)
		for i := range members {
			members[i].Asked = rapid.Int32Range(0, 6).Draw(t, "asked")
		}
		l := ledger(limits, members)
		if !fits(l, func(m *Member) int32 { return m.most }) {
			t.Fatal("the shares are over a limit")
		}
		for i := range l.members {
			short := &l.members[i]
			if short.pods > short.most || short.most > short.Claim.Want() {
				t.Fatalf("%+v has more than its due", short)
			}
			// Nobody is short of a pod that would fit if all that is less urgent gave way.
			for _, tier := range tiers {
				if short.most < tier(short.Claim) && fits(l, func(m *Member) int32 {
					if m == short {
						return m.most + 1
					}
					return min(m.most, tier(m.Claim))
				}) {
					t.Fatalf("%+v could have one more", short)
				}
			}
			// Of two with equal pods, one short of its demand is at most one behind.
			for _, other := range l.members {
				if slices.Equal(other.Cost, short.Cost) && short.most < short.Claim.UpTo[Demand] && other.most > max(short.most+1, other.Claim.UpTo[Floor]) {
					t.Fatalf("%+v is far behind %+v", short, other)
				}
			}
		}
	})
}

func TestSharesAreStable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limits, members := drawBudgets(t)
		for i := range members {
			members[i].Priority = rapid.IntRange(0, 1).Draw(t, "priority")
			members[i].Asked = rapid.Int32Range(0, 6).Draw(t, "asked")
		}
		first, _ := ledger(limits, members).shares()
		for i := range members {
			members[i].Asked, members[i].Live = first[i], first[i]
		}
		if shares, grants := ledger(limits, members).shares(); !slices.Equal(first, shares) || !slices.Equal(first, grants) {
			t.Fatalf("once the pods were at %v, the shares became %v and the grants %v", first, shares, grants)
		}
	})
}

func TestNobodyWithRequestsGoesWithoutWhileAnotherHasAnIdlePod(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		members := make([]Member, rapid.IntRange(2, 5).Draw(t, "members"))
		for i := range members {
			c := with(drawClaim(t), Held, rapid.Int32Range(0, 12).Draw(t, "held"))
			c.Busy = rapid.Int32Range(min(c.Busy, 1), c.Busy).Draw(t, "busy")
			members[i] = Member{Bid: Bid{Claim: c}, Cost: []int64{1}, Priority: rapid.IntRange(0, 2).Draw(t, "priority")}
		}
		shares, _ := ledger(gpus(rapid.Int64Range(0, 20).Draw(t, "gpus")), members).shares()
		var starved, idle bool
		for i := range members {
			c := &members[i].Claim
			starved = starved || c.Busy > 0 && shares[i] == 0
			idle = idle || shares[i] > max(c.UpTo[Floor], c.Busy+c.UpTo[Buffer]-c.UpTo[Overlap])
		}
		if starved && idle {
			t.Fatalf("the shares are %v", shares)
		}
	})
}

// Claims, writes, pods' comings and goings and the Ledger's view of them happen in any order.
func TestPodsNeverExceedALimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limits, members := drawBudgets(t)
		l := ledger(limits, members)
		planned := make([]int32, len(members))
		for range 80 {
			i := rapid.IntRange(0, len(members)-1).Draw(t, "member")
			m := &members[i]
			switch rapid.IntRange(0, 4).Draw(t, "event") {
			case 0:
				m.Claim = drawClaim(t)
				fallthrough
			case 1:
				planned[i] = m.Claim.Want()
				if a := l.ask(m.Name, m.Claim, m.Asked); a.By != "" {
					planned[i] = a.Grant
				}
			case 2:
				m.Asked = planned[i]
			case 3:
				m.Live, m.Terminating = m.Asked, m.Terminating+max(m.Live-m.Asked, 0)
				l.Reset(limits, slices.Clone(members))
			case 4:
				m.Terminating = 0
			}
			if !fits(&Ledger{limits: limits, members: members}, func(m *Member) int32 { return max(m.Asked, m.Live) + m.Terminating }) {
				t.Fatalf("over a limit: %+v", members)
			}
		}
	})
}

func contended(members int) func(demand int32) {
	all := make([]Member, members)
	for i := range all {
		all[i] = Member{Bid: Bid{Name: fmt.Sprint(i), Asked: 3, Claim: claim(1, 3, 5)}, Cost: []int64{1}, Live: 3}
	}
	l := ledger(gpus(int64(3*members)), all)
	return func(demand int32) { l.ask("0", claim(1, demand, 5), 3) }
}

func TestClaimAllocatesNoMemory(t *testing.T) {
	claim := contended(10)
	if n := testing.AllocsPerRun(10, func() { claim(2); claim(4) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkChangedClaimAmong100(b *testing.B) {
	claim := contended(100)
	for i := int32(0); b.Loop(); i++ {
		claim(2 + i%2)
	}
}
