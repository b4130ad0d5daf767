package scaler

import (
	"math"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
)

// handoffTime is how far back a handoff's load looks.
const handoffTime = 2 * time.Minute

// handoff keeps the pods of a rush that has come, until the Revision's own estimate has caught up with it.
// A goal may follow a slow mean, and count on a queue to tell it of a rush. Pods that were ready leave none.
type handoff struct {
	// pods is what it may still keep, or 0.
	pods int32
	// load is the recent one in pods at their target, as of at.
	load float64
	at   time.Duration
}

// keep returns the pods for a rush, of which a forecast wants some. own is the count without them, and utilization the target.
func (h *handoff) keep(now time.Duration, wanted, own int32, load, utilization float64) int32 {
	if h.pods == 0 {
		*h = handoff{pods: wanted, at: now}
		return wanted
	}
	h.load += (load - h.load) * -math.Expm1(-(now-h.at).Seconds()/handoffTime.Seconds())
	if h.at = now; wanted > 0 {
		h.pods = wanted
		return wanted
	}
	enough := demand.Pods(h.load*utilization, 1) + 1
	if h.pods = min(h.pods, max(demand.Pods(h.load, 1), enough)); own >= min(h.pods, enough) || h.load < 1 {
		h.pods = 0
	}
	return h.pods
}
