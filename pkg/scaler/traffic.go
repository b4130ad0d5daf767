package scaler

import "github.com/headroom-autoscaler/headroom/pkg/scaler/demand"

// Traffic returns the requests that this Scaler has seen, and an estimate of how long they waited for a slot.
func (s *Scaler) Traffic() demand.Traffic { return s.meter.Traffic() }
