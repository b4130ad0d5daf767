package engine

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-autoscaler/headroom/pkg/internal/scaler"
)

// Snapshot is a Revision's latest decision, and what it was made from.
type Snapshot struct {
	UID      types.UID
	Settings scaler.Settings
	World    scaler.World
	Plan     scaler.Plan
	// HeldUntil is Plan.Decision.HeldUntil on the wall clock; zero with no delay at work.
	HeldUntil time.Time
	// DataAge is the age of the newest word of the load, or with a source
	// missing, of the last full one. Silence from every source is current.
	DataAge time.Duration
}

// Snapshot reports false for a Revision that is unknown, or that another
// process leads. It decides nothing: looking changes no outcome.
func (e *Engine) Snapshot(key Key) (Snapshot, bool) {
	r := e.lookup(key)
	if r == nil || !e.cluster.Leads(key.Namespace) {
		return Snapshot{}, false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	c := e.clock()
	s := Snapshot{UID: r.uid, Settings: *r.scaler.Settings(), World: r.world, Plan: r.plan, DataAge: r.plan.DataAge}
	if until := r.plan.Decision.HeldUntil; until > 0 {
		s.HeldUntil = c.Wall.Add(until - c.Now)
	}
	if s.Plan.Asleep && s.Plan.Gap == scaler.Warming {
		s.Plan.Gap = scaler.NoGap // It ends by itself, but a sleeping Revision takes no step to notice.
	}
	if r.plan.DataAge == 0 && r.plan.Load.Newest > 0 {
		s.DataAge = c.Now - r.trail.heardAt
	}
	return s, r.leading && !r.gone
}
