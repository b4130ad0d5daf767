// Package tune searches for the cheapest annotations that keep the wait or the
// latency on a trace within a goal, for Headroom and for the KPA, with the same effort.
package tune

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/sim"
	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

const (
	// DefaultRuns and leastRuns bound the candidates for each class. Between
	// them, a search gets as many as fit in about maxWork requests and seconds.
	DefaultRuns = 800
	leastRuns   = 96
	maxWork     = 100_000_000

	// maxChecked bounds the runs on the whole trace for each class.
	maxChecked = 24
)

// Job is one question for the tuner.
type Job struct {
	Service  Service
	Scenario *sim.Scenario
	Goal     Goal
	// HoldOut is the share of the requests, at the end, that the search does not see.
	HoldOut float64
	// Runs is the candidates to try for each class; 0 goes by the size of the trace.
	Runs     int
	Progress func(done, total int)
}

// Answer is what the tuner found.
type Answer struct {
	Goal Goal
	// Split is where the held-out part begins; 0 if there is none.
	Split         time.Duration
	Headroom, KPA Outcome
	// KeepsTarget is set if only the settings that add pods were searched.
	KeepsTarget bool
	// Pursued is the goal itself as an annotation, with no search; nil if the Service cannot have it.
	Pursued *Candidate
}

// Outcome is the result for one class.
type Outcome struct {
	Tried int
	// Current is the Service's annotations as they are.
	Current *Candidate
	// Best is the cheapest that meets the goal on the tuned part, or nil.
	Best *Candidate
	// Safer is set if Best misses the goal on the held-out part and a dearer one meets it on both.
	Safer    *Candidate
	Frontier []*Candidate
}

// Run answers a Job.
func Run(ctx context.Context, job Job) (*Answer, error) {
	tuned, whole, err := split(job.Scenario, job.HoldOut)
	if err != nil {
		return nil, err
	}
	if job.Runs == 0 {
		work := len(tuned.Requests) + 2*int(trace.Length(tuned.Requests).Seconds())
		job.Runs = min(max(maxWork/work, leastRuns), DefaultRuns)
	}
	answer, done := &Answer{Goal: job.Goal, Split: whole.From, KeepsTarget: job.keepsTarget()}, 0
	progress := func(more int) {
		done += more
		job.Progress(done, 2*job.Runs)
	}
	ours := job.search(Headroom, tuned)
	if err := ours.addPrewarm(ctx); err != nil {
		return nil, err
	}
	if answer.Headroom, err = job.tune(ctx, ours, whole, progress); err != nil {
		return nil, err
	}
	if answer.Pursued, err = job.pursue(ctx, ours, whole); err != nil {
		return nil, err
	}
	answer.KPA, err = job.tune(ctx, job.search(KPA, tuned), whole, progress)
	return answer, err
}

// split returns the part to tune on, and the scenario that checks the rest. That
// one plays the whole trace, so that the rest does not begin with a cold start.
func split(s *sim.Scenario, holdOut float64) (tuned, whole *sim.Scenario, err error) {
	if len(s.Requests) == 0 {
		return nil, nil, errors.New("there is no request to tune on")
	}
	first, all := *s, *s
	if holdOut > 0 {
		all.From = s.Requests[min(len(s.Requests)-1, int(float64(len(s.Requests))*(1-holdOut)))].Arrival.Truncate(time.Second)
		first.Requests = s.Requests[:sort.Search(len(s.Requests), func(i int) bool { return s.Requests[i].Arrival >= all.From })]
		if len(first.Requests) == 0 {
			return nil, nil, fmt.Errorf("the trace is too short to hold out %.0f%% of it: use a longer one, or --hold-out 0", 100*holdOut)
		}
	}
	return &first, &all, nil
}

func (job *Job) tune(ctx context.Context, s *Search, whole *sim.Scenario, progress func(int)) (Outcome, error) {
	o := Outcome{Current: &Candidate{}}
	if err := s.runAll(ctx, s.scenario, []*Candidate{o.Current}, func(c *Candidate, r *sim.Result) { c.Result = r }); err != nil {
		return o, err
	}
	if err := s.Run(ctx, job.Goal, job.Runs, progress); err != nil {
		return o, err
	}
	if err := s.simplify(ctx, job.Goal); err != nil {
		return o, err
	}
	o.Tried, o.Best, o.Frontier = len(s.tried), s.Best(job.Goal), s.Frontier(job.Goal)
	if whole.From == 0 {
		return o, nil
	}
	var meeting []*Candidate
	if o.Best != nil {
		meeting = Spread(o.Frontier[slices.Index(o.Frontier, o.Best):], maxChecked)
	}
	if err := s.runAll(ctx, whole, append(meeting, o.Current), func(c *Candidate, r *sim.Result) { c.HeldOut = r }); err != nil {
		return o, err
	}
	if i := slices.IndexFunc(meeting, func(c *Candidate) bool { return job.Goal.MetBy(c.HeldOut) }); i > 0 {
		o.Safer = meeting[i]
	}
	return o, nil
}

// Spread returns up to n candidates at even distances, the first and the last among them. n >= 2.
func Spread(candidates []*Candidate, n int) []*Candidate {
	if len(candidates) <= n {
		return slices.Clone(candidates)
	}
	picked := make([]*Candidate, n)
	for i := range picked {
		picked[i] = candidates[i*(len(candidates)-1)/(n-1)]
	}
	return picked
}
