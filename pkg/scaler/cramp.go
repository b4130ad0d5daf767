package scaler

import "github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"

// cramp takes back the pods of a forecast that find no room, for as long as it wants any. Serving shows a Revision as
// failed while a quota refuses a pod, or while it has no ready pod and one has no node, unless it knows that nodes come.
type cramp struct {
	shortage rollout.Shortage
	// placed is the pods that there was room for.
	placed int32
}

// fit returns how many of the pods that are wanted to ask for.
func (c *cramp) fit(wanted int32, w *World, alwaysSchedulable bool) int32 {
	if w.Shortage != rollout.NoShortage {
		if c.shortage == rollout.NoShortage {
			c.placed = w.Placed
		}
		c.shortage, c.placed = w.Shortage, w.room(c.placed)
	}
	if wanted == 0 || w.Ready > c.placed || c.shortage == rollout.NoNode && (alwaysSchedulable || w.Ready > 0) {
		*c = cramp{}
	}
	if c.shortage == rollout.NoShortage {
		return wanted
	}
	return min(wanted, c.placed)
}
