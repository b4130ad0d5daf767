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
	// saturation is followed only while an activator is unheard, or no reports come at all.
	saturation saturation
	unrelayed  unrelayed
	// wokeAt is when the count last left zero.
	wokeAt time.Duration
	// lostAt is Memory.LostAt, as last restored.
	lostAt *time.Duration
	// followers has one for each polled measure.
	followers   []*follower
	timingFault timingFault
	cramp       cramp
	guesses     guesses
	// workPods is its demand, less any that is for a backlog.
	workPods int32

	// These hold within a step. part is its place in the rollout, or nil; outside is set if there is one without it.
	part     *rollout.Member
	outside  bool
	requests requests
	demanded bool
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
		launch:    launch{progressAt: now},
		workPods:  s.Policy.Buffer.Remove(replicas),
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
	if s.podsOnly() {
		s.saturation.scraped(now, round, s.settings.Sizing.Slots, s.last.ready)
		round = s.unrelayed.drain(s.meter.WithUnreported(round), s.settings.Sizing.Slots, s.last.ready)
	}
	s.meter.Scraped(now, round)
	s.freshness.scraped(now, round)
}

// Probed records that the activator answered for the Revision, and has been in
// its path for proxyFor.
func (s *Scaler) Probed(now, proxyFor time.Duration) { s.life.Probed(now, proxyFor) }

// Scaled records that the count asked for is now replicas. Only this spends velocity.
func (s *Scaler) Scaled(now time.Duration, replicas int32) {
	if s.replicas == 0 {
		s.wokeAt = now
	}
	if replicas != s.replicas {
		s.history.Moved(now, &s.settings.Policy, s.replicas)
		s.replicas = replicas
	}
}

// Replicas is the count last asked for.
func (s *Scaler) Replicas() int32 { return s.replicas }

// proven reports whether a pod had been ready by the latest step.
func (s *Scaler) proven() bool { return s.life.Initialized || s.launch.mostReady > 0 }

// Inherit takes in what the Scaler of the Revision before this one has learned of the traffic.
func (s *Scaler) Inherit(now time.Duration, predecessor *Scaler) {
	learned := predecessor.meter.Legacy()
	learned.LastRequest = now
	s.meter.Restore(learned, 0)
}
