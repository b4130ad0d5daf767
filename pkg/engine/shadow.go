package engine

import (
	"context"
	"strconv"
	"time"

	"go.uber.org/zap"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// Shadow is an Engine for Revisions that another autoscaler scales. It sees the
// real load and pods, but its counts go to a Deployment that exists only in
// memory, so delays and velocities follow its own moves. It has no way to write.
type Shadow struct{ *Engine }

// Readers is those of a Cluster's methods that change nothing. After Changed is
// called, Follow should be.
type Readers struct {
	Leads   func(namespace string) bool
	Changed func(Key)
	Scrape  func(context.Context, Key) observe.Scrape
	Measure func(context.Context, Key, observe.Poll) []observe.Usage
}

// NewShadow is New for a Shadow.
func NewShadow(readers Readers, logger *zap.SugaredLogger) *Shadow {
	return &Shadow{New(&dryRun{readers}, logger)}
}

// Follow takes the place of Sync. Of the Target it reads only Replicas: that is
// the count to start from, and shows when the other autoscaler wakes the Revision.
func (s *Shadow) Follow(key Key, o *Observation) {
	seen := *o
	seen.Target, seen.View, seen.World.Shadow = Target{Replicas: o.Target.Replicas}, nil, true
	if r := s.lookup(key); r != nil && r.uid == o.UID {
		r.service.mu.Lock()
		seen.Target = r.target
		if (r.atZero || r.World.WokenTo > 0) && o.World.Ready == 0 {
			seen.World.WokenTo = o.Target.Replicas
		}
		r.service.mu.Unlock()
	}
	s.Sync(key, &seen)
	if r := s.lookup(key); r != nil {
		r.atZero = o.Target.Replicas == 0
	}
}

// Knows reports whether a Revision has been followed, and not forgotten since.
func (s *Shadow) Knows(key Key) bool { return s.lookup(key) != nil }

// dryRun is a Cluster in which every write succeeds, and leaves no trace.
type dryRun struct{ readers Readers }

func (c *dryRun) Leads(namespace string) bool { return c.readers.Leads(namespace) }

func (c *dryRun) Changed(key Key) { c.readers.Changed(key) }

func (c *dryRun) Scrape(ctx context.Context, key Key) observe.Scrape {
	return c.readers.Scrape(ctx, key)
}

func (c *dryRun) Measure(ctx context.Context, key Key, poll observe.Poll) []observe.Usage {
	return c.readers.Measure(ctx, key, poll)
}

func (c *dryRun) Write(_ context.Context, _ Key, change Change) (Target, error) {
	generation, _ := strconv.ParseInt(change.Version, 10, 64) // The first version is empty.
	generation++
	return Target{Generation: generation, Version: strconv.FormatInt(generation, 10), Replicas: change.To, Record: change.Record}, nil
}

// Read follows only a conflict, and Write has none.
func (c *dryRun) Read(context.Context, Key) (Target, error) { return Target{}, ErrConflict }

func (c *dryRun) MarkIdlePods(context.Context, Key, int32, *scaler.Settings) {}

func (c *dryRun) Probe(context.Context, Key, bool) (time.Duration, bool) { return 0, true }
