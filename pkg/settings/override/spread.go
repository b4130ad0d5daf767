package override

import "github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"

// spread returns the part of a Service's Effect that falls to each Revision that has traffic, or is about to.
func spread(whole *Effect, route *rollout.Route) map[string]Effect {
	floors := func(b Bound) map[string]int32 { return route.Floors(b.Pods, whole.ceiling().Pods) }
	mins, leasts, rooms, mosts := floors(whole.Min), floors(whole.AtLeast), floors(whole.Room), route.Shares(whole.AtMost.Pods)
	parts, coming := map[string]Effect{}, route.Floors(whole.Coming.Pods, 0)
	for name, ceiling := range route.Shares(whole.Max.Pods) {
		part := *whole
		part.Min.Pods, part.AtLeast.Pods, part.Room.Pods = mins[name], leasts[name], rooms[name]
		part.Coming.Pods = coming[name]
		if whole.Max.By != "" {
			part.Max.Pods = ceiling
		}
		if whole.AtMost.By != "" {
			part.AtMost.Pods = mosts[name]
		}
		parts[name] = part
	}
	return parts
}

// aside returns the part of a Service's Effect that falls to a Revision with
// no share of the traffic. One that a tag routes to may keep one pod; one that
// is draining, up to the whole ceiling. Neither takes any of the floor.
func aside(whole *Effect, tagged bool) Effect {
	part := Effect{Max: whole.Max, AtMost: whole.AtMost, StopBy: whole.StopBy}
	if tagged {
		part.Max.Pods, part.AtMost.Pods, part.FreezeBy = min(part.Max.Pods, 1), min(part.AtMost.Pods, 1), whole.FreezeBy
	}
	return part
}
