package rollout

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// Policy is how traffic passes between a Service's Revisions. That of its
// newest Revision counts. The zero value is a warm rollout with no limit.
type Policy struct {
	// Cold gives a Revision traffic without first giving it the pods for that.
	Cold  bool
	Surge Surge
	// KeepPrevious is how long the replaced Revision keeps its pods.
	KeepPrevious time.Duration
	// Totals makes min-scale, max-scale and the buffer the whole Service's.
	Totals bool
}

// Surge is the most pods that a Service may have beyond its need during a deploy.
type Surge struct {
	// Limited is false for no limit.
	Limited bool
	// Extra is the pods, or the percentage of the need.
	Extra rules.Buffer
}
