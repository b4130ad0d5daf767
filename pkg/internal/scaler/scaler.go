package scaler

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/internal/budget"
	"github.com/headroom-autoscaler/headroom/pkg/internal/decider"
	"github.com/headroom-autoscaler/headroom/pkg/internal/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/internal/load"
)

// ByHandshake is the reason for pods that are kept only until zero is safe.
const ByHandshake decider.Reason = "ScaleToZeroHandshake"

// unroutedWindow caps the window of an unrouted Revision: its load is not coming back.
const unroutedWindow = 15 * time.Second

// World is what a Revision's surroundings look like. The zero value is a
// routed Revision with no ready pod, in a healthy cluster.
type World struct {
	Ready int32
	// Unrouted is routing state "reserve".
	Unrouted bool
	// Waiting is set while pods wait for a node or for quota.
	Waiting bool
	// Admitted is the pods that exist while a quota refuses more, and otherwise 0.
	Admitted int32
	// Unheard is set while a ready activator's reports do not arrive.
	Unheard bool
	// Allowance is how a budget holds the Revision back.
	Allowance budget.Allowance
}

// Plan is what a Revision should look like now, and why.
type Plan struct {
	// Replicas is the count to ask for. It differs from Decision.Desired only
	// on the way to zero.
	Replicas int32
	Reason   decider.Reason
	Load     load.Demand
	Decision decider.Decision

	Phase       lifecycle.Phase
	Initialized bool
	// Serve takes the activator out of the path; Activators is how many share it otherwise.
	Serve      bool
	Activators int32
	// Probe asks the driver to check that the activator answers for the
	// Revision, and to call Probed when it does.
	Probe bool

	// Gap is the data that is missing, and DataAge how long it has been.
	Gap     Gap
	DataAge time.Duration
	// ScrapeEvery is how often Scraped should be called; 0 is not at all.
	ScrapeEvery time.Duration
	// MeasureEvery is the same for Measured.
	MeasureEvery time.Duration
	// Asleep is set when only a report, new settings or a change in the World
	// can change the Plan. Otherwise Step should run about once a second.
	Asleep bool
}

// Scaler is the whole state of one Revision. It is not safe for concurrent use.
type Scaler struct {
	settings Settings
	replicas int32
	meter    load.Meter
	history  decider.History
	life     lifecycle.State
	path     lifecycle.Path
	sight    sight
	rollout  rollout
	// cpu is nil unless that is the metric.
	cpu *cpu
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
		settings: s,
		replicas: replicas,
		meter:    load.NewMeter(now, s.Sizing.Requests()),
		history:  decider.NewHistory(&s.Policy, replicas),
		life:     lifecycle.State{Since: now},
		path:     lifecycle.NewPath(now, false),
		sight:    newSight(now),
	}
}

// Configure replaces the settings and keeps the history.
func (s *Scaler) Configure(settings Settings) { s.settings = settings }

// Settings returns the settings in force.
func (s *Scaler) Settings() *Settings { return &s.settings }

// Report takes in one message from an activator.
func (s *Scaler) Report(now time.Duration, r load.Report) {
	s.catchUp(now)
	s.meter.Report(now, r)
}

// Scraped takes in one round of readings from the ready pods.
func (s *Scaler) Scraped(now time.Duration, round load.Scrape) {
	s.catchUp(now)
	s.meter.Scraped(now, round)
	s.sight.scraped(now, round)
}

// Unscraped withdraws the last round of readings: the count holds until the next.
func (s *Scaler) Unscraped(now time.Duration) { s.sight.scrapeGoodUntil = now }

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
	var p Plan
	s.catchUp(now)
	s.look(now, w, &p)
	requests, unseen := p.Load, p.Gap != NoGap
	unmeasured := s.measure(now, w, &p)

	set := &s.settings
	life := s.lifeInput(w, p.Load.Pods > 0)
	starting := !s.life.Initialized
	s.life.Observe(now, &set.Lifecycle, &life)
	if starting {
		s.meter.ResetIdle(now) // No request is sent to a Revision before it is ready.
	}
	s.rollout.step(now, starting, min(set.Sizing.Window, routeLag), w.Admitted)
	p.Decision = decider.Decide(now, &set.Policy, &s.history, &decider.Input{
		Demand:      p.Load,
		Capacity:    set.Sizing.Capacity,
		Current:     s.replicas,
		Idle:        now - s.meter.LastRequest(),
		Blind:       unseen || unmeasured,
		Deaf:        s.sight.deaf(now),
		Initialized: s.life.Initialized,
		JustReady:   now < s.rollout.until && set.Policy.Initial > 1,
		Room:        s.rollout.room,
		Retired:     w.Unrouted || s.life.Resting(),
		Allowance:   w.Allowance,
	})

	life.Desired, life.Threshold = p.Decision.Desired, s.threshold(w)
	p.Replicas, p.Probe = s.life.Step(now, &set.Lifecycle, &life)
	p.Phase, p.Initialized, p.Reason = s.life.Phase, s.life.Initialized, p.Decision.Reason
	if p.Replicas != p.Decision.Desired {
		p.Reason = ByHandshake
	}
	s.route(now, w, &requests, &p)
	p.Asleep = s.asleep(w, &p)
	s.last.at, s.last.ready, s.last.awake = now, w.Ready, !p.Asleep
	return p
}

// look fills in the load, and how far it can be trusted.
func (s *Scaler) look(now time.Duration, w World, p *Plan) {
	// With no ready pod, or an activator that never leaves the path, the
	// activators see everything.
	needScrapes := w.Ready > 0 && (s.settings.Lifecycle.BurstCapacity >= 0 || s.mayBeDirect(now))
	if !needScrapes {
		s.Scraped(now, load.Scrape{})
	} else if p.ScrapeEvery = quietScrape; s.mayBeDirect(now) || now >= s.sight.scrapeGoodUntil {
		p.ScrapeEvery = time.Second
	}
	p.Gap = s.sight.look(now, w.Unheard, needScrapes)
	p.DataAge = now - s.sight.seenAt
	sizing := s.settings.Sizing.Requests()
	if w.Unrouted {
		sizing.Window = min(sizing.Window, unroutedWindow)
	}
	s.meter.Resize(sizing)
	p.Load = s.meter.Demand(now, w.Ready, p.Gap == NoGap)
	if p.Gap == NoGap && now < s.sight.heldUntil && !w.Unrouted {
		p.Gap = Warming
	}
}

// catchUp notices a stall, and keeps its silence from counting as no load.
func (s *Scaler) catchUp(now time.Duration) {
	if s.last.awake && now-s.last.at > stallAfter {
		s.meter.Demand(s.last.at, s.last.ready, false)
		s.sight.settledAt = now + load.Settling
		s.last.awake = false
	}
}

func (s *Scaler) mayBeDirect(now time.Duration) bool {
	return s.path.Serve || s.meter.Direct() || now < s.sight.directUntil
}

func (s *Scaler) lifeInput(w World, demanded bool) lifecycle.Input {
	policy := &s.settings.Policy
	keep := int32(1)
	if !w.Unrouted {
		keep = max(keep, policy.Activation)
	}
	keep = min(keep, policy.Ceiling().Pods)
	if w.Allowance.By != "" {
		keep = min(keep, max(w.Allowance.Grant, 1))
	}
	return lifecycle.Input{
		Current: s.replicas, Ready: w.Ready, Threshold: s.threshold(w), Keep: keep,
		Window: s.settings.Sizing.Window, Demanded: demanded, Unrouted: w.Unrouted, Waiting: w.Waiting,
		Displaced: w.Allowance.By != "" && w.Allowance.Share == 0,
	}
}

// threshold is the ready pods that readiness waits for. The buffer is left
// out, or a shortage of spare GPUs would block a rollout.
func (s *Scaler) threshold(w World) int32 {
	policy := &s.settings.Policy
	pods := policy.Min
	if !s.life.Initialized {
		pods = max(pods, policy.Initial)
	}
	if w.Unrouted {
		pods = min(pods, 1)
	}
	if w.Allowance.By != "" {
		pods = min(pods, w.Allowance.Share)
	}
	return min(pods, policy.Ceiling().Pods)
}

// route fills in the path that requests should take.
func (s *Scaler) route(now time.Duration, w World, requests *load.Demand, p *Plan) {
	config := &s.settings.Lifecycle
	capacity := float64(w.Ready) * s.settings.Sizing.Requests().Capacity
	running := w.Ready > 0 && p.Replicas > 0 && (p.Phase == lifecycle.Active || p.Phase == lifecycle.Activating)
	served := s.path.Serve
	s.path.Step(now, config, running, capacity-max(requests.Newest, requests.Mean))
	if s.path.Serve != served && requests.Newest > 0 {
		// The old source may fall silent before the new one speaks.
		s.sight.settledAt = now + load.Settling + time.Second
	}
	if s.path.Serve {
		s.sight.directUntil = now + pathLag
		p.ScrapeEvery = time.Second
	}
	p.Serve, p.Activators = s.path.Serve, config.Activators(capacity)
}

func (s *Scaler) asleep(w World, p *Plan) bool {
	atZero := s.replicas == 0 && p.Replicas == 0 && w.Ready == 0
	settled := p.Phase == lifecycle.Inactive || p.Phase == lifecycle.TimedOut
	mayGoDeaf := w.Unheard && !w.Unrouted
	return atZero && settled && (p.Decision.Buffered == 0 || s.settings.Policy.Held()) && p.Load.Pods == 0 && !mayGoDeaf
}
