package sim

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/internal/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/internal/load"
	"github.com/headroom-autoscaler/headroom/pkg/internal/scaler"
)

// LongAgo is when the activator entered the path of a Revision that a run begins with.
const LongAgo = -24 * time.Hour

// Headroom drives the controller's own Scaler.
type Headroom struct {
	Settings scaler.Settings
	// Adjust, if set, runs before each decision, and may Configure the Scaler.
	Adjust func(now time.Duration, s *scaler.Scaler)

	scaler     *scaler.Scaler
	proxySince time.Duration
}

// Begin implements Autoscaler.
func (h *Headroom) Begin(s Start) {
	h.scaler, h.proxySince = scaler.New(0, h.Settings, s.Pods), LongAgo
	switch {
	case s.New:
	case s.Pods > 0:
		h.scaler.Resume(0, scaler.Found{Phase: lifecycle.Active, Initialized: true})
	default:
		h.scaler.Resume(0, scaler.Found{Phase: lifecycle.Inactive, Initialized: true})
	}
}

// Report implements Autoscaler.
func (h *Headroom) Report(now time.Duration, r load.Report) { h.scaler.Report(now, r) }

// Scraped implements Autoscaler.
func (h *Headroom) Scraped(now time.Duration, s load.Scrape) { h.scaler.Scraped(now, s) }

// Step implements Autoscaler.
func (h *Headroom) Step(now time.Duration, ready int32) Order {
	if h.Adjust != nil {
		h.Adjust(now, h.scaler)
	}
	plan := h.scaler.Step(now, scaler.World{Ready: ready})
	h.scaler.Scaled(now, plan.Replicas)
	if plan.Serve {
		h.proxySince = now
	} else if plan.Probe {
		h.scaler.Probed(now, now-h.proxySince)
	}
	return Order{Replicas: plan.Replicas, Reason: string(plan.Reason), Serve: plan.Serve, IdleFirst: true}
}
