package annotation

import (
	"github.com/headroom-autoscaler/headroom/pkg/internal/decider"
	"github.com/headroom-autoscaler/headroom/pkg/internal/load"
)

const (
	// defaultCPUTarget holds with a buffer too: a pod whose limit is its request
	// never shows more than 100%, so a target of 100% would never add one.
	defaultCPUTarget = 70
	// maxCPUTarget allows for pods that use far more than they request.
	maxCPUTarget = 10000
)

// cpuSizing completes s for the metric cpu, and aims band. The target is a
// utilization itself, so target-utilization-percentage only stands in for it.
func (r *reader) cpuSizing(s load.Sizing, band *decider.Range) load.Sizing {
	source := keyTarget
	target, set := read(r, keyTarget, percentage(1, maxCPUTarget))
	if set {
		r.warn(keyUtilization, "has no effect: with the metric cpu, %s is the utilization", keyTarget.name)
	} else {
		source = keyUtilization
		target, set = read(r, keyUtilization, percentage(1, 100))
	}
	fraction := target / load.FullCPU
	switch {
	case band.IsSet() && set && band.Low <= fraction && fraction <= band.High:
		band.Aim = fraction
	case band.IsSet():
		if target = band.Aim * load.FullCPU; set {
			r.warn(source, "has no effect: it is outside %s, so a move aims at the middle, %.4g%%", keyRange.name, target)
		}
	case !set:
		target = defaultCPUTarget
	}
	s.Target, s.Capacity = target, max(target, load.FullCPU)
	return s
}
