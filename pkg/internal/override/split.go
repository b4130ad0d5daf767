package override

import (
	"maps"
	"slices"
)

// Split is the percentage of a Service's traffic that each Revision has. One
// that is routed by a tag alone has 0.
type Split map[string]int64

// divide shares total pods by traffic, by Webster's method: each next pod goes
// to the Revision with the most traffic per pod, counting half a pod more than
// it has, and of equals to the first by name. So the shares add up to total,
// and a higher total never lowers one. With oneEach, every Revision that has
// traffic is served first, even past the total.
//
// 10 over 90/10 is 9 + 1. 5 over 50/50 is 3 + 2.
func (s Split) divide(total int32, oneEach bool) map[string]int32 {
	var names []string
	var whole int64
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if s[name] > 0 {
			names, whole = append(names, name), whole+s[name]
		}
	}
	shares := make(map[string]int32, len(names))
	if whole == 0 {
		return shares
	}
	// Each whole round of pods divides exactly, which leaves under 100 to place.
	left := total
	for _, name := range names {
		shares[name] = int32(int64(total) / whole * s[name]) //nolint:gosec // It is at most total.
		if oneEach {
			shares[name] = max(shares[name], 1)
		}
		left -= shares[name]
	}
	for ; left > 0; left-- {
		best := names[0]
		for _, name := range names[1:] {
			if s[name]*int64(2*shares[best]+1) > s[best]*int64(2*shares[name]+1) {
				best = name
			}
		}
		shares[best]++
	}
	return shares
}

// spread returns the part of a Service's Effect that falls to each Revision
// with traffic. Where the splits differ, a Revision gets its highest share.
func spread(whole *Effect, splits []Split) map[string]Effect {
	parts := map[string]Effect{}
	for _, split := range splits {
		ceilings := split.divide(whole.Max.Pods, true)
		floors := func(b Bound) map[string]int32 {
			shares := split.divide(b.Pods, false)
			for name, pods := range shares {
				// A floor that fits under the Service's ceiling must fit in each part.
				if b.Pods <= whole.Max.Pods && pods > ceilings[name] {
					return split.divide(b.Pods, true)
				}
			}
			return shares
		}
		mins, early, rooms := floors(whole.Min), floors(whole.Early), floors(whole.Room)
		for name := range ceilings {
			part, before := *whole, parts[name]
			part.Min.Pods = max(mins[name], before.Min.Pods)
			part.Early.Pods = max(early[name], before.Early.Pods)
			part.Room.Pods = max(rooms[name], before.Room.Pods)
			if whole.Max.By != "" {
				part.Max.Pods = max(ceilings[name], before.Max.Pods)
			}
			parts[name] = part
		}
	}
	return parts
}

// aside returns the part of a Service's Effect that falls to a Revision with
// no share of the traffic. One that a tag routes to may keep one pod; one that
// is draining, up to the whole ceiling. Neither takes any of the floor.
func aside(whole *Effect, tagged bool) Effect {
	part := Effect{Max: whole.Max, StopBy: whole.StopBy}
	if tagged {
		part.Max.Pods, part.FreezeBy = min(part.Max.Pods, 1), whole.FreezeBy
	}
	return part
}
