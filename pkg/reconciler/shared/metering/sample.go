package metering

import (
	"cmp"
	"time"

	netv1alpha1 "knative.dev/networking/pkg/apis/networking/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/usage"
)

const (
	// seriesLife is how long a Revision has Counters after its last use: long enough for a slow scraper to see the last of it.
	seriesLife = 10 * time.Minute
	// longestHole is for how long a process that has stopped leading still counts what it cannot measure.
	// It lets totals outlast a lease that is renewed late.
	longestHole = time.Minute
	// maxSourceBytes bounds the name of an override or a budget in a rule.
	maxSourceBytes = 63
)

// Counters is a Revision's usage in all the time that this process has led it.
type Counters struct {
	Real usage.Totals
	// Modelled is what Headroom would have used, or nil outside shadow mode.
	Modelled *usage.Totals
	// Resources are the extended ones that each pod holds.
	Resources []Resource
}

// Resource is an amount of one.
type Resource struct {
	Name   string
	Amount float64
}

// Counters reports false for a Revision that has had no pod or request of late.
func (r *Recorder) Counters(key engine.Key) (Counters, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	v := r.revisions[key]
	if v == nil || r.now()-v.usedAt > seriesLife {
		return Counters{}, false
	}
	c := v.counters
	if c.Modelled != nil {
		modelled := *c.Modelled
		c.Modelled = &modelled
	}
	return c, true
}

// sample counts a Revision's usage between two times, and reports whether it had any. The caller holds r.mu.
func (r *Recorder) sample(key engine.Key, changed bool, from, to time.Duration) bool {
	v := r.revisions[key]
	if v == nil || changed {
		kept := v
		if v = r.sources.refresh(key, kept); v != kept {
			delete(r.revisions, key)
		}
		if v == nil {
			return false
		}
	}
	s, known := r.sources.Sample(v.mode, key)
	if !known {
		s.Epoch, s.Traffic, s.Guesses = v.epoch, v.traffic, v.guesses // The pods of a deleted Revision still count.
	}
	if to-v.usedAt > longestHole {
		v.pace = usage.Pace{} // It has slept, and was not sampled.
	}
	used, modelled := v.advance(&s, from, to)
	if used == (usage.Totals{}) && modelled == (usage.Totals{}) && s.Load.InFlight == 0 {
		if v.deleted {
			delete(r.revisions, key)
		}
		return false
	}
	r.revisions[key], v.usedAt = v, to

	leads := r.sources.Leads(key.Namespace)
	if leads {
		v.ledAt = to
	} else if to-v.ledAt > longestHole && r.needsLeader(key, v, &s) {
		return true // What the leader stores takes its place.
	}
	e := entry{from: from, to: to, followed: s.Followed, rule: string(s.Rule), leads: leads}
	if s.By != "" {
		e.rule += "/" + s.By[:min(len(s.By), maxSourceBytes)]
	}
	r.services.add(key.Namespace, usage.Account{Service: v.account.Service, Class: annotation.Class, Modelled: true}, e, &modelled)
	if v.mode == explain.Shadow {
		e.rule = ""
	}
	r.services.add(key.Namespace, v.account, e, &used)
	if leads {
		v.counters.Real.Merge(&used, 1)
		if v.model != nil {
			v.counters.Modelled.Merge(&modelled, 1)
		}
	}
	return true
}

// advance returns the usage since the last Sample, and in shadow mode the model's.
func (v *revision) advance(s *engine.Sample, from, to time.Duration) (used, modelled usage.Totals) {
	before, seconds := v.traffic, (to - from).Seconds()
	if s.Epoch != v.epoch {
		before, v.guesses = demand.Traffic{}, scaler.Guesses{}
	}
	arrivals, guessed, wasted := max(0, s.Arrived-before.Arrived), s.Guesses.Wakes-v.guesses.Wakes, s.Guesses.Wasted-v.guesses.Wasted
	used = usage.Of(v.pods, v.gpus, s.Load, seconds)
	used.Waits, used.Spent = s.Waits.Since(&before.Waits), s.Spent-before.Spent
	if v.pace.Observe(arrivals, s.Load); v.pace.Slow(s.Load, v.pods.Ready) {
		used.Slow = seconds
	}

	if v.mode == explain.Shadow && s.Epoch != v.epoch {
		v.model, v.counters.Modelled = usage.NewModel(v.pods.Ready), cmp.Or(v.counters.Modelled, &usage.Totals{})
	}
	if v.model != nil {
		inFlight := v.model.InFlight()
		pods, load, waits := v.model.Step(to, usage.Second{
			Desired: s.Replicas, StartTime: s.StartTime, Ready: v.pods.Ready, Load: s.Load, Arrivals: arrivals, Pace: v.pace,
		})
		modelled = usage.Of(pods, v.gpus, load, seconds)
		modelled.Waits, modelled.Spent = waits, used.Spent+(load.InFlight-s.Load.InFlight)*seconds
		if load.InFlight < s.Load.InFlight {
			modelled.Spent = used.Spent * load.InFlight / s.Load.InFlight // The two are measured out of step, so a difference could be negative.
		}
		if v.pace.Slow(load, pods.Ready) {
			modelled.Slow = seconds
		}
		modelled.Wakes, guessed, wasted = usage.WakesOf(pods, arrivals, inFlight, guessed, wasted), 0, 0
	}
	used.Wakes = usage.WakesOf(v.pods, arrivals, before.InFlight, guessed, wasted)
	v.epoch, v.traffic, v.guesses = s.Epoch, s.Traffic, s.Guesses
	return used, modelled
}

// needsLeader reports whether a Revision's usage is hidden from a standby, which has only the activators' reports.
func (r *Recorder) needsLeader(key engine.Key, v *revision, s *engine.Sample) bool {
	if v.mode == explain.Shadow || s.Polled {
		return true
	}
	sks, err := r.sources.ServerlessServices.ServerlessServices(key.Namespace).Get(key.Name)
	return err == nil && sks.Spec.Mode == netv1alpha1.SKSOperationModeServe
}
