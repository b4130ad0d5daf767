package sim

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

// LongAgo is when the activator entered the path of a Revision that a run begins with.
const LongAgo = -24 * time.Hour

// Headroom drives the controller's own Scaler, and its Service and Ledger where there are several Revisions.
type Headroom struct {
	Settings scaler.Settings
	// Overrides, if set, returns what overrides do to a Revision of a Route.
	Overrides func(now time.Duration, route *rollout.Route, revision string) override.Effect
	// Budget, if set, holds it to a Pool's limits. The Service must not be Plain.
	Budget *Seat

	scaler      *scaler.Scaler
	predecessor *Headroom
	// service is common to the Revisions.
	service    *rollout.Service
	proxySince time.Duration
	start      Start

	world scaler.World
	// grouped is set once it has been shown its Service.
	grouped bool
	route   *rollout.Route
	// configured is what the Scaler's settings were made from.
	configured struct {
		route  *rollout.Route
		effect override.Effect
	}
}

// Sibling implements Autoscaler.
func (h *Headroom) Sibling() Autoscaler {
	return &Headroom{Settings: h.Settings, Overrides: h.Overrides, Budget: h.Budget, predecessor: h, service: h.service}
}

// Begin implements Autoscaler.
func (h *Headroom) Begin(s Start) {
	h.scaler, h.proxySince, h.start = scaler.New(s.At, h.Settings, s.Pods), LongAgo, s
	h.route = &rollout.Route{Present: rollout.Split{s.Name: 100}}
	if h.predecessor == nil {
		h.service = &rollout.Service{}
	} else {
		h.scaler.Inherit(s.At, h.predecessor.scaler)
	}
	switch {
	case s.New:
	case s.Pods > 0:
		h.scaler.Resume(0, scaler.Found{Phase: lifecycle.Active, Initialized: true})
	default:
		h.scaler.Resume(0, scaler.Found{Phase: lifecycle.Inactive, Initialized: true})
	}
}

// Report implements Autoscaler.
func (h *Headroom) Report(now time.Duration, r observe.Report) { h.scaler.Report(now, r) }

// Scraped implements Autoscaler.
func (h *Headroom) Scraped(now time.Duration, s observe.Scrape) { h.scaler.Scraped(now, s) }

// Observe implements Autoscaler.
func (h *Headroom) Observe(c *Cluster) {
	h.route, h.grouped = c.Route, true
	h.world.Unrouted, h.world.Waiting = c.Unrouted, c.Own.Shortage != rollout.NoShortage
	for i := range c.Revisions {
		c.Revisions[i].Sizing = h.Settings.Sizing
	}
	h.service.Observe(*c.Route, c.Revisions)
	if h.Budget != nil {
		h.Budget.observe(c.Revisions)
	}
}

// Step implements Autoscaler.
func (h *Headroom) Step(now time.Duration, ready int32, startTime time.Duration) Order {
	h.configure(now)
	h.world.Ready, h.world.Starting, h.world.StartTime = ready, max(h.scaler.Replicas()-ready, 0), startTime
	plan := h.decide(now)
	if keep := min(h.start.Pods, plan.Decision.Ceiling.Pods); now < h.start.KeepFor && plan.Replicas < keep && !h.world.Unrouted {
		plan.Replicas, plan.Reason = keep, ByWarmStart
	}
	h.scaler.Scaled(now, plan.Replicas)
	if plan.Serve {
		h.proxySince = now
	} else if plan.Probe {
		h.scaler.Probed(now, now-h.proxySince)
	}
	return Order{Replicas: plan.Replicas, Reason: string(plan.Reason), Serve: plan.Serve, IdleFirst: true, Ready: plan.Initialized}
}

// configure divides the Service's totals, and applies its overrides, as the controller does.
func (h *Headroom) configure(now time.Duration) {
	var effect override.Effect
	if h.Overrides != nil {
		effect = h.Overrides(now, h.route, h.start.Name)
	}
	if h.configured.route == h.route && h.configured.effect == effect {
		return
	}
	h.configured.route, h.configured.effect = h.route, effect
	settings := h.Settings
	if settings.Rollout.Totals {
		h.route.Divide(h.start.Name, &settings.Policy)
	}
	effect.Apply(&settings.Policy)
	h.scaler.Configure(settings)
}

func (h *Headroom) decide(now time.Duration) scaler.Plan {
	if !h.grouped {
		return h.scaler.Step(now, h.world)
	}
	return scaler.Settle(&h.world,
		func() scaler.Plan { return h.scaler.StepIn(now, &h.world, h.service, h.start.Name) },
		func(claim allocate.Claim) allocate.Allowance {
			return h.Budget.claim(h.start.Name, claim, h.scaler.Replicas())
		})
}
