// Package lifecycle holds what Serving demands of a class around the pod
// count: when a Revision is active, when the activator is in its path, and the
// handshake that makes the last pod safe to remove.
//
// It is pure. Time is an argument: a duration since any fixed origin on a
// monotonic clock.
package lifecycle

import "time"

// Config is Serving's settings for one Revision, annotations over cluster defaults.
type Config struct {
	// Grace is scale-to-zero-grace-period.
	Grace time.Duration
	// Retention is scale-to-zero-pod-retention-period.
	Retention time.Duration
	// ProgressDeadline is how long a Revision may take to get a ready pod.
	ProgressDeadline time.Duration
	// AlwaysSchedulable is pod-is-always-schedulable: a node will come for a pod that has none.
	AlwaysSchedulable bool
	// BurstCapacity is target-burst-capacity: 0 never and -1 always keeps the
	// activator in the path of a running Revision.
	BurstCapacity float64
	// BurstCapacitySet is set if the Service chose it, and not the cluster.
	BurstCapacitySet bool
	// ActivatorCapacity is the load that one activator is given.
	ActivatorCapacity float64
}
