package sim

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"knative.dev/serving/pkg/reconciler/route/traffic"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
)

// leastLag is how long the quickest ingress takes to confirm a change of traffic.
const leastLag = time.Second

// route plays Serving's Route. A gradual rollout is stepped by Serving's own code.
type route struct {
	// current is replaced, and never changed, so that a change shows in the pointer.
	current *rollout.Route
	// settledAt is when the ingress confirms the latest change.
	settledAt time.Duration
	// rollout is the Revisions that share the latest one's traffic; nil if it has none.
	rollout *traffic.Rollout
	ingress ingress
}

func newRoute(s *Service) route {
	r := route{current: &rollout.Route{Present: rollout.Split{}, Pinned: rollout.Split{}, Duration: s.RolloutDuration, Settled: true}}
	r.ingress = ingress{lag: s.IngressLag, split: r.current.Present, random: rand.New(rand.NewPCG(3, 3))} //nolint:gosec // Runs must repeat.
	for _, t := range s.targets() {
		if r.current.Present[t.Revision] += t.Percent; t.Latest {
			r.current.Latest, r.current.Candidates = r.current.Latest+t.Percent, []string{t.Revision}
			r.rollout = r.goal(t.Revision)
		} else {
			r.current.Pinned[t.Revision] += t.Percent
		}
	}
	return r
}

// goal is all of the latest Revision's traffic at one.
func (r *route) goal(latest string) *traffic.Rollout {
	percent := int(r.current.Latest)
	return &traffic.Rollout{Configurations: []*traffic.ConfigurationRollout{{
		Percent: percent, Revisions: []traffic.RevisionRollout{{RevisionName: latest, Percent: percent}},
	}}}
}

// pin asks for all traffic to go to one Revision, whichever is the latest.
func (r *route) pin(name string) {
	next := *r.current
	next.Pinned, next.Latest, next.Candidates = rollout.Split{name: 100}, 0, nil
	r.current, r.rollout = &next, nil
}

// follow brings the status up to date with what is asked for, and with the latest ready Revision.
func (r *route) follow(now time.Duration, revisions []*revision) {
	next := *r.current
	next.Present = maps.Clone(next.Pinned)
	if r.rollout != nil {
		next.Candidates = candidates(now, revisions, next.Candidates[0])
		r.step(now, next.Candidates[0])
		for _, share := range r.rollout.Configurations[0].Revisions {
			next.Present[share.RevisionName] += int64(share.Percent)
		}
	}
	if !maps.Equal(next.Present, r.current.Present) {
		r.ingress.tell(now, next.Present)
		r.settledAt = now + max(r.ingress.lag, leastLag)
	}
	if next.Settled = now >= r.settledAt; next.Settled != r.current.Settled || !next.Equal(r.current) {
		r.current = &next
	}
	for i, v := range revisions {
		// Serving keeps the newest Revision routed, and no other that has yet to be ready.
		_, present := next.Present[v.name]
		v.served = v.served || present
		if present || r.rollout != nil && i == len(revisions)-1 {
			v.unroutedAt = never
		} else {
			v.unroutedAt = min(v.unroutedAt, now)
		}
	}
}

func (r *route) step(now time.Duration, latest string) {
	goal := r.goal(latest)
	if r.current.Duration < time.Second || r.current.Latest == 0 {
		r.rollout = goal
		return
	}
	// Serving takes a time of 0 to be unset.
	ctx, stamp := context.Background(), int64(now+time.Hour)
	c := r.rollout.Configurations[0]
	if due := c.StepParams.NextStepTime; due > 0 && c.Revisions[len(c.Revisions)-1].RevisionName == latest {
		stamp = min(stamp, due) // A step that is taken late would put off all that follow.
	}
	if now >= r.settledAt {
		// Serving makes each step as long as the ingress took over the first.
		r.rollout.ObserveReady(ctx, stamp, r.current.Duration.Seconds())
	}
	r.rollout, _ = goal.Step(ctx, r.rollout, stamp)
}

// candidates is the latest ready Revision, which is none before oldest, and those deployed since.
func candidates(now time.Duration, revisions []*revision, oldest string) []string {
	var names []string
	for _, v := range slices.Backward(revisions) {
		if v.createdAt > 0 || v.name == oldest {
			names = append(names, v.name)
		}
		if v.name == oldest || v.createdAt > 0 && v.readyAt <= now {
			break
		}
	}
	slices.Reverse(names)
	return names
}
