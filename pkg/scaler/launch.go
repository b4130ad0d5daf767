package scaler

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// launch follows a new Revision for as long as a pod with no room could make Serving fail it.
//
// Serving fails a Revision while a quota refuses any of its pods, and moves no
// traffic to it. It also does if the Deployment gains no ready pod within the
// progress deadline, until that has once had all of its pods. So the pods that
// there was room for are remembered, and others are put off until then.
type launch struct {
	// until is when traffic has had time to reach it.
	until time.Duration
	// placed is the pods that there was room for when others met with shortage.
	placed   int32
	shortage rollout.Shortage
	// mostReady is the most ready pods that it has had, first at progressAt.
	mostReady  int32
	progressAt time.Duration
}

func (l *launch) observe(now time.Duration, set *Settings, w *World, initialized bool) {
	if w.Ready > l.mostReady {
		l.mostReady, l.progressAt = w.Ready, now
	}
	if !initialized {
		l.until = now + min(set.Sizing.Window, rollout.RouteLag)
	}
	if l.shortage == rollout.NoShortage {
		l.placed = w.Placed
	}
	if l.placed = max(l.placed, w.room(l.placed)); w.Shortage != rollout.NoShortage && w.Placed > 0 {
		l.placed, l.shortage = w.room(l.placed), w.Shortage
	}
	if l.shortage == rollout.NoQuota && now >= l.until || l.shortage == rollout.NoNode && !w.Incomplete {
		l.shortage = rollout.NoShortage
	}
}

// ceiling puts off spare pods at once, unless nodes will come for them. Near the deadline it puts off
// any, if that makes the Deployment complete. Past the deadline there is nothing left to prevent.
func (l *launch) ceiling(now time.Duration, set *Settings, d *rules.Decision, ready int32, initialized bool) (rules.Bound, bool) {
	b := rules.Bound{Kind: rules.Ceiling, Pods: max(l.placed, d.Floor.Pods, d.Ranged), Reason: rules.ByRolloutQuota}
	if l.shortage != rollout.NoNode {
		return b, l.shortage == rollout.NoQuota
	}
	waited, deadline := now-l.progressAt, set.Lifecycle.ProgressDeadline
	late := waited >= rollout.LongestWait(deadline)
	if b.Reason = rules.ByRolloutRoom; late && initialized && ready >= l.placed {
		b.Pods = l.placed
	}
	return b, waited < deadline && (late || !set.Lifecycle.AlwaysSchedulable)
}
