package attachment

import "time"

// State names where the attachment stands. The names are stored, and shown to users.
type State string

// In these states the selector leads to the stock autoscaler, or elsewhere.
const (
	// NoRelay waits for a ready relay.
	NoRelay State = "NoRelay"
	// Unreachable waits for the ready relays to answer the controller.
	Unreachable State = "Unreachable"
	// Isolated waits for the ready relays to reach the stock autoscaler again.
	Isolated State = "Isolated"
	// Manual waits for the user to switch the selector.
	Manual State = "Manual"
	// Checking has just detached, and watches whether the activators recover.
	Checking State = "Checking"
	// Blocked saw them recover, so they cannot reach the relay. It tries again at RetryAt.
	Blocked State = "Blocked"
	// Foreign leaves alone a selector that is neither Serving's nor ours.
	Foreign State = "Foreign"
)

// In these it leads to the relay.
const (
	// Moving waits for the activators' sockets to reach the relay.
	Moving State = "Moving"
	// Deferred needs a restart of the stock autoscaler to move them, and may not have one yet.
	Deferred State = "Deferred"
	// Attached has seen the activators on the relay.
	Attached State = "Attached"
	// FeedBlocked has a path that the activators could use, and relays that do not answer the controller.
	FeedBlocked State = "FeedBlocked"
	// Stranded would detach, but the selector is the user's.
	Stranded State = "Stranded"
)

// Contested holds, wherever the selector leads, while something keeps changing it back.
const Contested State = "Contested"

// Path is what is known of the activators' way to the relay. Only they can try it.
type Path string

// A path Works once an activator has used it, and Fails once detaching has helped.
const (
	Untried Path = ""
	Works   Path = "works"
	Fails   Path = "fails"
)

// Record is all that one step leaves for the next. The zero Record is that of a new installation.
type Record struct {
	State State `json:"state,omitempty"`
	// Since is when the selector was switched to the relay, and zero once it is switched back.
	Since time.Time `json:"since,omitzero"`
	Path  Path      `json:"path,omitempty"`
	// Keep asks the webhook to keep the selector on the relay.
	Keep bool `json:"keep,omitempty"`
	// Symptoms has the time since which each has lasted without a break.
	Symptoms map[Symptom]time.Time `json:"symptoms,omitempty"`

	// Detached is when Checking began. Futile counts the checks in a row in which nothing recovered.
	Detached time.Time `json:"detached,omitzero"`
	Futile   int       `json:"futile,omitempty"`
	// Reverts counts the changes back that followed each other closely.
	Reverts int `json:"reverts,omitempty"`
	// RetryAt is when Blocked and Contested next switch the selector.
	RetryAt time.Time `json:"retryAt,omitzero"`

	// Restarted is when the stock autoscaler was last restarted. Restarts counts those since it last had a long rest.
	Restarted time.Time `json:"restarted,omitzero"`
	Restarts  int       `json:"restarts,omitempty"`
	// Outage says that the selector has left the relay since then because no relay was of use, or just after that.
	Outage bool `json:"outage,omitempty"`
}

// NextRestart is the earliest time at which the stock autoscaler may be restarted again.
//
// It rests for an hour. The exception is an outage of the relays: its end can be seen, so
// one restart is known to mend it. Repeated outages back off from a minute to that hour.
func (r Record) NextRestart() time.Time {
	if r.Outage && !r.contested() {
		return r.Restarted.Add(doubled(time.Minute, r.Restarts-1, RestartEvery))
	}
	return r.Restarted.Add(RestartEvery)
}

func (r Record) contested() bool { return r.Reverts >= contestedAfter }

// doubled doubles d n times, up to limit.
func doubled(d time.Duration, n int, limit time.Duration) time.Duration {
	for ; n > 0 && d < limit; n-- {
		d *= 2
	}
	return min(d, limit)
}
