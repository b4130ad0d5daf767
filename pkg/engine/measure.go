package engine

import (
	"context"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// polling is the state of one Revision's polls of one source.
type polling struct {
	began   time.Duration
	running bool
}

// poll starts the readings of measures that are due, one at a time from each
// source. Each has a goroutine, so a slow one delays nothing else. The caller holds the Service's lock.
func (e *Engine) poll(ctx context.Context, now time.Duration, r *revision) {
	for source := range observe.Sources {
		p, every := &r.polls[source], r.Plan.MeasureEvery[source]
		if every > 0 && !p.running && now-p.began >= every-tickEvery/2 {
			*p = polling{began: now, running: true}
			go e.measure(ctx, r, r.Settings().Poll(source))
		}
	}
}

func (e *Engine) measure(ctx context.Context, r *revision, poll observe.Poll) {
	usages := e.cluster.Measure(ctx, r.key, poll)
	e.update(r, func(now time.Duration) {
		r.polls[poll.Source].running = false
		for i, usage := range usages {
			r.Measured(now, poll.Measures[i], usage)
		}
	})
}
