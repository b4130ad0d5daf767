package tune

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/headroom-autoscaler/headroom/pkg/sim"
)

// generation is how many candidates run at once. It is fixed, so that the
// number of cores changes no result.
const generation = 32

// Candidate is one set of annotations, and how it did.
type Candidate struct {
	// Settings has an entry for each key that was searched.
	Settings []Setting
	Result   *sim.Result
	// HeldOut is its result on the part that the search did not see, if it was checked.
	HeldOut *sim.Result

	at point
}

// Search looks for the cheapest annotations of one class on one scenario.
//
// Cost and wait are ragged in every annotation, so there is no slope to follow.
// It tries random candidates, and then changes the best ones a little, over and over.
type Search struct {
	class    Class
	service  Service
	scenario *sim.Scenario
	axes     []axis
	random   *rand.Rand
	tried    []*Candidate
	seen     map[point]bool
}

// NewSearch starts a search. What it finds for one goal helps it with the next.
func NewSearch(class Class, service Service, scenario *sim.Scenario) *Search {
	return &Search{
		class: class, service: service, scenario: scenario, axes: axes(class, service, scenario),
		random: rand.New(rand.NewPCG(1, 1)), seen: map[point]bool{}, //nolint:gosec // Searches must repeat.
	}
}

// Run tries up to runs more candidates, on all cores. It calls progress with each count that it has done.
func (s *Search) Run(ctx context.Context, goal Goal, runs int, progress func(done int)) error {
	for done := 0; done < runs; {
		size := min(generation, runs-done)
		var parents []*Candidate
		if done >= runs/5 {
			parents = s.parents(goal)
		}
		if err := s.try(ctx, s.breed(parents, size)); err != nil {
			return err
		}
		done += size
		progress(size)
	}
	return nil
}

// simplify tries the winner without each of its annotations, until it needs all that it has.
func (s *Search) simplify(ctx context.Context, goal Goal) error {
	for best := s.Best(goal); best != nil; best = s.Best(goal) {
		var batch []*Candidate
		for i, a := range s.axes {
			p := best.at
			if p[i] = a.usual; !s.seen[p] {
				s.seen[p] = true
				batch = append(batch, s.candidate(p))
			}
		}
		if err := s.try(ctx, batch); err != nil || len(batch) == 0 {
			return err
		}
	}
	return nil
}

// breed returns up to size new candidates: changed parents or, with none, random ones.
func (s *Search) breed(parents []*Candidate, size int) []*Candidate {
	var batch []*Candidate
	for attempt := 0; len(batch) < size && attempt < 50*size; attempt++ {
		var p point
		if len(parents) == 0 {
			p = s.scatter()
		} else {
			p = s.nudge(parents[s.random.IntN(len(parents))].at)
		}
		if !s.seen[p] {
			s.seen[p] = true
			batch = append(batch, s.candidate(p))
		}
	}
	return batch
}

// scatter returns the defaults first, and then points that leave them on about half of the axes.
func (s *Search) scatter() (p point) {
	for i, a := range s.axes {
		if p[i] = a.usual; len(s.seen) > 0 && s.random.IntN(5) < 3 {
			p[i] = s.random.IntN(len(a.values))
		}
	}
	return p
}

// nudge moves along one axis or more. A saving on one often needs a cost on another.
func (s *Search) nudge(p point) point {
	for moves := 1 + s.random.IntN(3); moves > 0; moves-- {
		i := s.random.IntN(len(s.axes))
		a := s.axes[i]
		step := s.random.NormFloat64() * float64(len(a.values)) / 8
		p[i] = min(max(p[i]+int(math.Copysign(math.Ceil(math.Abs(step)), step)), 0), len(a.values)-1)
		if s.random.IntN(12) == 0 {
			p[i] = a.usual
		}
	}
	return p
}

func (s *Search) candidate(p point) *Candidate {
	c := &Candidate{at: p}
	for i, a := range s.axes {
		c.Settings = append(c.Settings, Setting{a.key, a.values[p[i]]})
	}
	return c
}

func (s *Search) try(ctx context.Context, batch []*Candidate) error {
	s.tried = append(s.tried, batch...)
	return s.runAll(ctx, s.scenario, batch, func(c *Candidate, r *sim.Result) { c.Result = r })
}

func (s *Search) runAll(ctx context.Context, scenario *sim.Scenario, batch []*Candidate, keep func(*Candidate, *sim.Result)) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, c := range batch {
		group.Go(func() error {
			result, err := sim.Run(ctx, scenario, s.service.with(c.Settings).Autoscaler(s.class))
			keep(c, result)
			return err
		})
	}
	return group.Wait()
}

// parents are the cheapest that meet the goal, the cheaper ones that come
// closest to it, and one from anywhere on the frontier.
func (s *Search) parents(goal Goal) []*Candidate {
	frontier := s.Frontier(goal)
	if len(frontier) == 0 {
		return nil
	}
	first := slices.IndexFunc(frontier, func(c *Candidate) bool { return goal.MetBy(c.Result) })
	if first < 0 {
		first = len(frontier)
	}
	parents := append(slices.Clone(frontier[max(0, first-3):first]), frontier[s.random.IntN(len(frontier))])
	for _, c := range s.tried {
		if len(parents) < 10 && goal.MetBy(c.Result) {
			parents = append(parents, c)
		}
	}
	return parents
}

// Frontier returns, cheapest first, the candidates that wait less than every cheaper one.
func (s *Search) Frontier(goal Goal) []*Candidate {
	slices.SortStableFunc(s.tried, func(a, b *Candidate) int {
		return cmp.Or(
			cmp.Compare(a.Result.PodSeconds, b.Result.PodSeconds),
			cmp.Compare(goal.Reached(a.Result), goal.Reached(b.Result)),
			cmp.Compare(s.changes(a), s.changes(b)),
		)
	})
	var frontier []*Candidate
	least := math.Inf(1)
	for _, c := range s.tried {
		if wait := goal.Reached(c.Result); wait < least && c.Result.Unserved == 0 {
			frontier, least = append(frontier, c), wait
		}
	}
	return frontier
}

// changes is how many annotations leave their default. Of two equal sets, the simpler wins.
func (s *Search) changes(c *Candidate) (n int) {
	for i, a := range s.axes {
		if c.at[i] != a.usual {
			n++
		}
	}
	return n
}

// Best is the cheapest candidate that meets the goal, or nil.
func (s *Search) Best(goal Goal) *Candidate {
	for _, c := range s.Frontier(goal) {
		if goal.MetBy(c.Result) {
			return c
		}
	}
	return nil
}
