package scaler

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// Scaler is the whole state of one Revision. It is not safe for concurrent use.
type Scaler struct {
	settings  Settings
	replicas  int32
	meter     demand.Meter
	history   rules.History
	life      lifecycle.State
	path      lifecycle.Path
	freshness freshness
	launch    launch
	// saturation is followed only while an activator is unheard.
	saturation saturation
	// lostAt is Memory.LostAt, as last restored.
	lostAt *time.Duration
	// followers has one for each polled measure.
	followers []*follower
	// last is the latest step.
	last struct {
		at    time.Duration
		ready int32
		awake bool
	}
}

// New returns the Scaler of a new Revision that has asked for replicas pods.
func New(now time.Duration, s Settings, replicas int32) *Scaler {
	return &Scaler{
		settings:  s,
		replicas:  replicas,
		meter:     demand.NewMeter(now, s.Sizing.Requests()),
		history:   rules.NewHistory(&s.Policy, replicas),
		life:      lifecycle.State{Since: now},
		path:      lifecycle.NewPath(now, false),
		freshness: newFreshness(now),
	}
}

// Configure replaces the settings and keeps the history.
func (s *Scaler) Configure(settings Settings) { s.settings = settings }

// Settings returns the settings in force.
func (s *Scaler) Settings() *Settings { return &s.settings }

// Report takes in one message from an activator.
func (s *Scaler) Report(now time.Duration, r observe.Report) {
	s.catchUp(now)
	s.meter.Report(now, r)
}

// Scraped takes in one round of readings from the ready pods.
func (s *Scaler) Scraped(now time.Duration, round observe.Scrape) {
	s.catchUp(now)
	if s.freshness.unheard {
		s.saturation.scraped(now, round, s.settings.Sizing.Slots, s.last.ready)
		round = s.meter.WithUnreported(round)
	}
	s.meter.Scraped(now, round)
	s.freshness.scraped(now, round)
}

// Probed records that the activator answered for the Revision, and has been in
// its path for proxyFor.
func (s *Scaler) Probed(now, proxyFor time.Duration) { s.life.Probed(now, proxyFor) }

// Scaled records that the count asked for is now replicas. Only this spends velocity.
func (s *Scaler) Scaled(now time.Duration, replicas int32) {
	if replicas != s.replicas {
		s.history.Moved(now, &s.settings.Policy, s.replicas)
		s.replicas = replicas
	}
}

// Replicas is the count last asked for.
func (s *Scaler) Replicas() int32 { return s.replicas }

// Step decides. It may run at any time, and any number of times.
func (s *Scaler) Step(now time.Duration, w World) Plan {
	// 1. What is the load, and can it be trusted?
	p := Plan{NoRoom: w.Waiting}
	w.Unrouted = w.Unrouted && !w.Bounds.Routed
	s.catchUp(now)
	s.readLoad(now, w, &p)
	requests, unseen := p.Load, p.Gap != NoGap
	extra, unmeasured := s.measure(now, w, &p)

	// 2. Where is the Revision in its life?
	set := &s.settings
	life := s.lifeInput(w, p.Load.Pods > 0 || extra.Pods > 0)
	starting := !s.life.Initialized
	s.life.Observe(now, &set.Lifecycle, &life)
	if starting {
		s.meter.ResetIdle(now) // No request is sent to a Revision before it is ready.
	}
	s.launch.step(now, starting, min(set.Sizing.Window, rollout.RouteLag), &w)
	if s.life.Resting() {
		w.Bounds = rollout.Bounds{}
	}

	// 3. How many pods do the rules want?
	p.Decision = rules.Decide(now, &set.Policy, &s.history, &rules.Input{
		Demand:      p.Load,
		Extra:       extra,
		Capacity:    set.Sizing.Capacity,
		Current:     s.replicas,
		Unplaced:    w.unplaced(s.replicas),
		Idle:        now - s.meter.LastRequest(),
		MissingData: unseen || unmeasured,
		LongUnheard: s.freshness.longUnheard(now) && !set.SleepUnheard,
		Initialized: s.life.Initialized,
		JustReady:   now < s.launch.until && set.Policy.Initial > 1,
		Room:        s.launch.room,
		Retired:     w.Unrouted || s.life.Resting(),
		Unproven:    !s.proven(),
		Handover:    w.Bounds.Handover,
		Allowance:   w.Allowance,
	})

	// 4. What does Serving need around that count?
	life.Desired, life.Threshold = p.Decision.Desired, s.threshold(w)
	p.Replicas, p.Probe = s.life.Step(now, &set.Lifecycle, &life)
	p.Phase, p.Initialized, p.Reason = s.life.Phase, s.life.Initialized, p.Decision.Reason
	if p.Replicas != p.Decision.Desired {
		p.Reason = ByHandshake
	}
	s.route(now, w, &requests, &p)
	p.Asleep = s.asleep(now, w, &p)
	s.last.at, s.last.ready, s.last.awake = now, w.Ready, !p.Asleep
	return p
}
