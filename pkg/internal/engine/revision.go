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

const (
	// A record that changes with no change of count waits for recordSettle, in
	// case it changes back, and is written at most once in recordEvery between
	// changes of count.
	recordSettle = 5 * time.Second
	recordEvery  = 30 * time.Second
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
	ledAt                 time.Duration
	retryAt, scrapedAt    time.Duration
	measuredAt            time.Duration

	leading, gone, outdated             bool
	ticking, writing, scraping, probing bool
	measuring                           bool
}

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

// restore takes up the history in the Deployment's record.
func (r *revision) restore(c record.Clock) {
	t := &r.target
	r.stored, r.unreadable = record.Record{Replicas: t.Replicas}, ""
	if t.Record != "" {
		stored, err := record.Decode(t.Record, c)
		switch {
		case err != nil:
			r.stored.LostAt, r.unreadable = &c.Now, err.Error()
		case stored.Replicas != t.Replicas:
			// Something else has scaled since, so the history is not this count's.
			r.stored.Settings, r.stored.Memory.ServiceTime = stored.Settings, stored.Memory.ServiceTime
			r.stored.LostAt, r.stored.StartTime = stored.LostAt, stored.StartTime
		default:
			r.stored = stored
		}
	}
	if lost := r.lostAt(c.Now); lost != nil {
		r.scaler.HoldUntil(*lost + r.lookBack())
	}
	r.scaler.Restore(c.Now, r.stored.Memory, t.Replicas)
}

// lookBack is how long the count holds after a record is lost: any delay may
// have just begun, and any velocity be spent.
func (r *revision) lookBack() time.Duration {
	s := r.scaler.Settings()
	return max(s.Sizing.Window, s.Policy.DownDelay, s.Policy.Down.Period())
}

// lostAt is when a record was found unreadable, for as long as that matters.
func (r *revision) lostAt(now time.Duration) *time.Duration {
	if lost := r.stored.LostAt; lost != nil && now-*lost < r.lookBack() {
		return lost
	}
	return nil
}

// checkRecord notes whether the stored record has fallen behind.
func (r *revision) checkRecord(now time.Duration) {
	memory := r.scaler.Memory(now, r.target.Replicas)
	outdated := memory.Outdates(&r.stored.Memory) || !maps.Equal(r.good, r.stored.Settings) ||
		r.target.Record != "" && r.stored.Replicas != r.target.Replicas || r.unreadable != ""
	if outdated && !r.outdated {
		r.recordDue = max(now+recordSettle, r.recordedAt+recordEvery)
		// A delay whose start was never stored begins again at each takeover. A
		// new leader does not wait, so that a string of short ones cannot prolong it.
		if now-r.ledAt < recordSettle {
			r.recordDue = max(now, r.recordedAt+recordEvery)
		}
	}
	r.outdated = outdated
}

// unsettled reports whether a Revision has something left to do before it sleeps.
func (r *revision) unsettled() bool {
	return r.leading && (r.outdated || r.candidate != r.status.Verdict)
}
