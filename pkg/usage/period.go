package usage

import (
	"cmp"
	"maps"
	"slices"
	"time"
	"unique"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe/wait"
)

// period is a Stretch in half the room.
type period struct {
	from, to time.Duration
	sums     [sumCount]float32
	// peak and longest are the most requests in flight, and the longest wait.
	peak, longest float32
	// rules are the two that have decided most, the first first.
	rules [2]decider
}

// decider is a rule, and for how long it decided. A second counts once more for each request in flight.
type decider struct {
	rule   unique.Handle[string]
	weight float32
}

const sumCount = 2*len(Seconds{}) + 7 + len(wait.Totals{}.Buckets)

// sums lists the figures that add up. Their order is that of the stored format, so a new one goes last.
func (t *Totals) sums() (all [sumCount]*float64) {
	list := append(all[:0], &t.Waits.Requests, &t.Waits.Seconds, &t.Spent, &t.Slow, &t.Wakes.Cold, &t.Wakes.Avoided, &t.Wakes.Wasted)
	for _, part := range [...][]float64{t.Pods[:], t.GPUs[:], t.Waits.Buckets[:]} {
		for i := range part {
			list = append(list, &part[i])
		}
	}
	return all
}

func periodOf(from, to time.Duration, t *Totals, rule string) period {
	p := period{from: from, to: to, peak: float32(t.Peak), longest: float32(t.Waits.Longest)}
	for i, figure := range t.sums() {
		p.sums[i] = float32(*figure)
	}
	if rule != "" {
		p.rules[0] = decider{unique.Make(rule), float32((to - from).Seconds() + t.Spent)}
	}
	return p
}

// join adds another period to p.
func (p *period) join(next *period) {
	p.to, p.peak, p.longest = max(p.to, next.to), max(p.peak, next.peak), max(p.longest, next.longest)
	for i, figure := range next.sums {
		p.sums[i] += figure
	}
	for _, d := range next.rules {
		p.credit(d)
	}
}

// credit lets a third rule wear the second down, so that one which comes late and lasts still gets a place.
func (p *period) credit(d decider) {
	switch first, second := &p.rules[0], &p.rules[1]; {
	case d.weight == 0:
	case d.rule == first.rule:
		first.weight += d.weight
	case d.rule == second.rule:
		second.weight += d.weight
	case d.weight >= second.weight:
		*second = d
	default:
		second.weight -= d.weight
	}
	if p.rules[1].weight > p.rules[0].weight {
		p.rules[0], p.rules[1] = p.rules[1], p.rules[0]
	}
}

// part is the share of p between two times.
func (p *period) part(from, to time.Duration) period {
	cut := *p
	cut.from, cut.to = max(p.from, from), min(p.to, to)
	share := float32(float64(cut.to-cut.from) / float64(p.to-p.from))
	for i := range cut.sums {
		cut.sums[i] *= share
	}
	for i := range cut.rules {
		cut.rules[i].weight *= share
	}
	return cut
}

// sum takes one period or more.
func sum(periods []period) Stretch {
	s, weights := Stretch{From: periods[0].from, To: periods[len(periods)-1].to}, map[string]float32{"": 0}
	for i := range periods {
		p := &periods[i]
		for j, figure := range s.sums() {
			*figure += float64(p.sums[j])
		}
		s.Peak, s.Waits.Longest = max(s.Peak, float64(p.peak)), max(s.Waits.Longest, float64(p.longest))
		for _, d := range p.rules {
			if d.weight > 0 {
				weights[d.rule.Value()] += d.weight
			}
		}
	}
	s.Rule = slices.MaxFunc(slices.Sorted(maps.Keys(weights)), func(a, b string) int { return cmp.Compare(weights[a], weights[b]) })
	return s
}
