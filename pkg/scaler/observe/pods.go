package observe

import "time"

const (
	// AssumedStart stands for a pod's start time until one has been measured.
	AssumedStart = time.Minute
	// DrainTime is how long Serving's queue-proxy keeps a deleted pod, at the least.
	DrainTime = 30 * time.Second
)
