package engine

import (
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-autoscaler/headroom/pkg/internal/budget"
	"github.com/headroom-autoscaler/headroom/pkg/internal/record"
	"github.com/headroom-autoscaler/headroom/pkg/internal/scaler"
)

// revision is the Engine's state for one Revision.
type revision struct {
	key Key
	uid types.UID

	mu     sync.Mutex
	scaler *scaler.Scaler
	world  scaler.World
	good   map[string]string
	plan   scaler.Plan
	shown
	trail trail

	pool      *Pool
	allowance budget.Allowance
	startTime time.Duration

	// target is the newest view of the Deployment, and stored its record.
	target Target
	stored record.Record
	// attempt is the latest write, which may land even if it seemed to fail.
	attempt *attempt
	// recordDue is when the outdated record should be written, if outdated is set.
	recordDue, recordedAt time.Duration
	outdated              bool

	// ledAt is when this process began to lead it, if leading is set.
	ledAt         time.Duration
	leading, gone bool
	// retryAt is the earliest time for a write after one that failed.
	retryAt, scrapedAt, measuredAt time.Duration
	// Each of these is set while such work is queued or under way, so that there is one at a time.
	ticking, writing, scraping, measuring, probing bool
}

// attempt is a write that has been sent.
type attempt struct {
	text   string
	record record.Record
	// version is the resourceVersion that it replaces.
	version string
	cause   cause
}

func newRevision(key Key, o *Observation, c record.Clock) *revision {
	r := &revision{
		key: key, uid: o.UID, target: o.Target,
		scaler:     scaler.New(c.Now, o.Settings, o.Target.Replicas),
		recordedAt: c.Now - recordEvery,
	}
	r.scaler.Resume(c.Now, o.Found)
	r.restore(c)
	if o.Target.Replicas > 0 && o.Found.Initialized {
		r.scaler.HoldUntil(c.Now + o.Settings.Sizing.Window)
	}
	return r
}

// observe takes in what the API says.
func (r *revision) observe(c record.Clock, o *Observation, leading bool) {
	r.scaler.Configure(o.Settings)
	r.world, r.good, r.startTime = o.World, o.Good, o.StartTime
	r.adopt(c, o.Target)
	if leading && !r.leading {
		// What the last leader stored beats what a standby made of the activators alone.
		// But a record lags, by all of an outage of the API server, so peaks seen here count too.
		r.scaler.Resume(c.Now, o.Found)
		r.ledAt = c.Now
		seen := r.scaler.Highs()
		r.restore(c)
		r.scaler.KeepHighs(seen)
		r.scaler.Unscraped(c.Now)
		if o.Found.Serve {
			r.scaler.HoldUntil(c.Now + o.Settings.Sizing.Window)
		}
	}
	r.leading = leading
	if leading && !maps.Equal(r.good, r.stored.Settings) {
		r.outdated, r.recordDue = true, c.Now
	}
}

// adopt takes in a view of the Deployment, from a cache or from a write. This
// is the only place where a move is counted, so each is counted exactly once.
func (r *revision) adopt(c record.Clock, t Target) {
	same := t.UID == r.target.UID
	if same && t.Generation < r.target.Generation {
		return
	}
	r.note(c.Now, t)
	known := r.target.Record
	r.target = t
	switch {
	case same && r.attempt != nil && t.Record == r.attempt.text:
		r.stored, r.attempt, r.unreadable = r.attempt.record, nil, ""
		r.outdated = !maps.Equal(r.good, r.stored.Settings)
	case !same || t.Record != known:
		r.restore(c)
	}
	r.scaler.Scaled(c.Now, t.Replicas)
}

// unsettled reports whether a Revision has something left to do before it sleeps.
func (r *revision) unsettled() bool {
	return r.leading && (r.outdated || r.candidate != r.status.Verdict)
}
