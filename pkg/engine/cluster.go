package engine

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// Key names a Revision.
type Key = types.NamespacedName

// Target is a Revision's Deployment, as far as scaling goes.
type Target struct {
	UID types.UID
	// Generation orders views of the Deployment; it rises with Replicas and Record.
	Generation int64
	// Version is the resourceVersion.
	Version  string
	Replicas int32
	// Record is the value of the record's annotation, or empty.
	Record string
}

// Change is one write to a Deployment.
type Change struct {
	// Version is the resourceVersion that the Deployment must still have.
	Version  string
	From, To int32
	Record   string
	Reason   rules.Reason
}

// ErrConflict is a Change that was refused because its Version is out of date.
var ErrConflict = errors.New("the Deployment has changed")

// Cluster is all that the Engine does to the world outside. Methods that take
// a context may block; the others must not, nor call back into the Engine.
type Cluster interface {
	// Leads reports whether this process may write in a namespace right now.
	Leads(namespace string) bool
	// Changed says that a Revision's Status has changed.
	Changed(key Key)

	// Read fetches the Deployment, past any cache.
	Read(ctx context.Context, key Key) (Target, error)
	// Write applies the whole Change or none of it. Its error may be ErrConflict or a Refusal.
	Write(ctx context.Context, key Key, c Change) (Target, error)
	// MarkIdlePods arranges, as well as it can, for the busiest pods to be the ones
	// that stay when the count falls to keep.
	MarkIdlePods(ctx context.Context, key Key, keep int32, settings *scaler.Settings)
	// Scrape reads the ready pods.
	Scrape(ctx context.Context, key Key) observe.Scrape
	// Measure reads the ready pods. It returns a Usage for each of the poll's measures, or none.
	Measure(ctx context.Context, key Key, poll observe.Poll) []observe.Usage
	// Probe reports whether the activator answers for the Revision, and for how
	// long it has been in the path. always says that it never leaves the path.
	Probe(ctx context.Context, key Key, always bool) (proxyFor time.Duration, ok bool)
}
