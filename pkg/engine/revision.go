package engine

import (
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-autoscaler/headroom/pkg/engine/record"
	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// revision is the Engine's state for one Revision.
type revision struct {
	key Key
	uid types.UID
	// atZero is set in a Shadow while the real Deployment asks for no pod. Only Follow uses it.
	atZero bool
	// service is its Service, whose lock guards all that follows.
	service *service

	scaler.Member
	good map[string]string
	shown
	trail trail

	pool      *Pool
	unseen    unseen
	startTime time.Duration

	// target is the newest view of the Deployment, and stored its record.
	target Target
	stored record.Record
	// attempt is the latest write, which may land even if it seemed to fail.
	attempt *attempt
	// recordDue is when the outdated record should be written, if outdated is set.
	recordDue, recordedAt time.Duration
	outdated              bool

	// knownAt is when it was first synced, and ledAt when this process began to lead it, if leading is set.
	knownAt, ledAt time.Duration
	leading, gone  bool
	// active is set while it is among those that its Service steps, and viewed while it has a part in the Service's view.
	active, viewed bool
	retry          retry
	scrapedAt      time.Duration
	// Each of these is set while such work is queued or under way, so that there is one at a time.
	writing, scraping, probing bool
	polls                      [observe.Sources]polling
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
	r := &revision{key: key, uid: o.UID, target: o.Target, knownAt: c.Now, recordedAt: c.Now - recordEvery}
	r.readRecord(c)
	r.Name, r.Scaler = key.Name, scaler.Recover(c.Now, o.Settings, o.Found, r.stored.Memory, o.Target.Replicas)
	return r
}

// observe takes in what the API says.
func (r *revision) observe(c record.Clock, o *Observation, leading bool) {
	r.Configure(o.Settings)
	r.World, r.good, r.startTime = o.World, o.Good, o.StartTime
	r.adopt(c, o.Target)
	if leading && !r.leading {
		r.ledAt = c.Now
		r.readRecord(c)
		r.TakeOver(c.Now, o.Found, r.stored.Memory, r.target.Replicas)
	}
	r.recall(c.Now)
	r.leading, r.World.Unscraped = leading, !leading && o.Found.Serve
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
	if same {
		r.unseen.moved(c.Now, r.target.Replicas, t.Replicas)
	}
	known := r.target.Record
	r.target = t
	switch {
	case same && r.attempt != nil && t.Record == r.attempt.text:
		r.stored, r.attempt, r.unreadable = r.attempt.record, nil, ""
		r.outdated = !maps.Equal(r.good, r.stored.Settings)
		if m := r.stored.Prewarm; m != nil {
			r.service.state.Learner().Stored(m)
		}
	case !same || t.Record != known:
		r.readRecord(c)
		r.Restore(c.Now, r.stored.Memory, t.Replicas)
		r.recall(c.Now)
	}
	r.Scaled(c.Now, t.Replicas)
}

// idle reports whether a Revision sleeps, and has nothing left to do.
func (r *revision) idle() bool {
	busy := r.leading && (r.outdated || r.candidate != r.status.Verdict || r.unseen.pods > 0)
	return r.Plan.Asleep && !busy
}
