package sim

import (
	"slices"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

// LongAgo is when the activator entered the path of a Revision that a run begins with.
const LongAgo = -24 * time.Hour

// Headroom runs the controller's own step. Like the controller, it decides for the whole
// Service whenever it hears of one Revision, and writes each Revision's count by itself.
type Headroom struct {
	Settings scaler.Settings
	// Overrides, if set, returns what overrides do to a Revision of a Route.
	Overrides func(now time.Duration, route *rollout.Route, revision string) override.Effect
	// Budget, if set, holds it to a Pool's limits. The Service must not be Plain.
	Budget *Seat

	member      scaler.Member
	predecessor *Headroom
	// service is common to the Revisions.
	service    *headroomService
	proxySince time.Duration
	start      Start
	// order is the latest. It stands until sleepsUntil, unless there is news: the controller takes no step either.
	order       Order
	sleepsUntil time.Duration

	route *rollout.Route
	// configured is what the Scaler's settings were made from.
	configured struct {
		route  *rollout.Route
		effect override.Effect
	}
}

type headroomService struct {
	scaler.Service
	snapshot scaler.Snapshot
}

// Sibling implements Autoscaler.
func (h *Headroom) Sibling() Autoscaler {
	return &Headroom{Settings: h.Settings, Overrides: h.Overrides, Budget: h.Budget, predecessor: h, service: h.service}
}

// Begin implements Autoscaler.
func (h *Headroom) Begin(s Start) {
	h.Settings.Lifecycle.AlwaysSchedulable = h.Settings.Lifecycle.AlwaysSchedulable || s.AlwaysSchedulable
	h.member, h.proxySince, h.start = scaler.Member{Name: s.Name, Scaler: scaler.New(s.At, h.Settings, s.Pods)}, LongAgo, s
	h.route = &rollout.Route{Present: rollout.Split{s.Name: 100}}
	if h.predecessor == nil {
		h.service = &headroomService{}
	} else {
		h.member.Inherit(s.At, h.predecessor.member.Scaler)
	}
	switch {
	case s.New:
	case s.Pods > 0:
		h.member.Resume(0, scaler.Found{Phase: lifecycle.Active, Initialized: true})
	default:
		h.member.Resume(0, scaler.Found{Phase: lifecycle.Inactive, Initialized: true})
	}
}

// Report implements Autoscaler.
func (h *Headroom) Report(now time.Duration, r observe.Report) {
	h.member.Report(now, r)
	h.sleepsUntil = 0
}

// Scraped implements Autoscaler.
func (h *Headroom) Scraped(now time.Duration, s observe.Scrape) { h.member.Scraped(now, s) }

// Observe implements Autoscaler.
func (h *Headroom) Observe(c *Cluster) {
	snap := &h.service.snapshot
	h.sleepsUntil = 0
	h.route, snap.Route, snap.Revisions = c.Route, c.Route, c.Revisions
	h.member.World = scaler.World{Unrouted: c.Unrouted, Shortage: c.Own.Shortage, Placed: c.Own.Placed, Incomplete: c.Incomplete}
	for i := range c.Revisions {
		c.Revisions[i].Sizing = h.Settings.Sizing
	}
	if h.Budget != nil {
		snap.Budget = h.Budget
		h.Budget.observe(c.Revisions)
	}
}

// Step implements Autoscaler.
func (h *Headroom) Step(now time.Duration, ready int32, startTime time.Duration) Order {
	if h.configure(now); now < h.sleepsUntil {
		return h.order
	}
	w, plan, snap := &h.member.World, &h.member.Plan, &h.service.snapshot
	w.Ready, w.Starting, w.StartTime = ready, max(h.member.Replicas()-ready, 0), startTime
	if !slices.Contains(snap.Members, &h.member) {
		snap.Members = append(snap.Members, &h.member)
	}
	h.service.Step(now, snap)
	if len(snap.Members) > 1 {
		snap.Members = slices.DeleteFunc(snap.Members, func(m *scaler.Member) bool { return m.Plan.Asleep && m.Plan.Unrouted })
	}
	if keep := min(h.start.Pods, plan.Decision.Ceiling.Pods); now < h.start.KeepFor && plan.Replicas < keep && !w.Unrouted {
		plan.Replicas, plan.Reason = keep, ByWarmStart
	}
	h.member.Scaled(now, plan.Replicas)
	if plan.Serve {
		h.proxySince = now
	} else if plan.Probe {
		h.member.Probed(now, now-h.proxySince)
	}
	if plan.Asleep && plan.Gap == scaler.NoGap {
		h.sleepsUntil = h.service.WakeAt()
	}
	h.order = Order{
		Replicas: plan.Replicas, Reason: string(plan.Reason), Serve: plan.Serve, IdleFirst: true, Ready: plan.Initialized,
		TimeEvery: plan.MeasureEvery[observe.Timings],
	}
	return h.order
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
	h.configured.route, h.configured.effect, h.sleepsUntil = h.route, effect, 0
	settings := h.Settings
	if settings.Rollout.Totals {
		h.route.Divide(h.start.Name, &settings.Policy)
	}
	effect.Apply(&settings.Policy)
	h.member.Configure(settings)
}
