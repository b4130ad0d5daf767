package autoscaler

import (
	"context"

	"knative.dev/pkg/controller"

	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared"
)

// NewObserver takes the place of NewController where Headroom only observes. It runs the
// shadows on what the pods report, and has nothing that could write to a Revision.
func NewObserver(ctx context.Context, objects *shared.Objects) *controller.Impl {
	impl := newObserver(ctx, objects, newCluster(ctx, objects))
	startMetering(ctx, objects)
	return impl
}

func newObserver(ctx context.Context, objects *shared.Objects, c *cluster) *controller.Impl {
	// The live engine is given no Revision.
	r := newReconciler(ctx, objects, c)
	c.enqueue = func(engine.Key) {}
	s := startShadows(ctx, objects, r, c)
	s.unrelayed = true
	s.shadow.SetUnheard(false)
	return s.impl
}
