package engine

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// Snapshot reports false for a Revision that is unknown, or that another
// process leads. It decides nothing: looking changes no outcome.
func (e *Engine) Snapshot(key Key, uid types.UID) (explain.Facts, bool) {
	r := e.lookup(key)
	if r == nil || r.uid != uid || !e.cluster.Leads(key.Namespace) {
		return explain.Facts{}, false
	}
	r.service.mu.Lock()
	defer r.service.mu.Unlock()
	c := e.clock()
	s := explain.Facts{Settings: *r.Settings(), World: r.World, Plan: r.Plan, DataAge: r.Plan.DataAge, ServiceLoad: r.Plan.Load.Newest, Origin: c.Wall.Add(-c.Now)}
	if load, several := r.service.state.Load(); several {
		s.ServiceLoad = load
	}
	if r.Plan.Reason == rules.ByLoadGone {
		s.CutBy = r.trail.cutBy
	}
	if s.Plan.Asleep && s.Plan.Gap == scaler.Unsettled {
		s.Plan.Gap = scaler.NoGap // It ends by itself, but a sleeping Revision takes no step to notice.
	}
	if r.Plan.DataAge == 0 && r.Plan.Load.Newest > 0 {
		s.DataAge = c.Now - r.trail.heardAt
	}
	return s, r.leading && !r.gone
}
