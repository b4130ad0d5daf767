package rollout

import (
	"maps"
	"slices"
)

// Split is the percentage of a Service's traffic that each Revision has. One
// that is routed by a tag alone has 0.
type Split map[string]int64

// floors divides a floor. One that fits under the Service's ceiling fits in each part.
func (s Split) floors(floor, ceiling int32) map[string]int32 {
	shares, ceilings := s.divide(floor, false), s.divide(ceiling, true)
	for name, pods := range shares {
		if floor <= ceiling && pods > ceilings[name] {
			return s.divide(floor, true)
		}
	}
	return shares
}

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
