// Package attachment decides when Serving's autoscaler Service leads to the
// relay, and when the stock autoscaler is restarted to move the activators'
// sockets there. It is pure: Step turns a Record and Evidence into the next
// Record and one Action.
package attachment

import "time"

// Action is a change to Serving's objects.
type Action uint8

// Attach and Detach switch the selector. Restart restarts the stock autoscaler.
const (
	Wait Action = iota
	Attach
	Detach
	Restart
)

const (
	// RestartEvery is the rest that the stock autoscaler gets between two restarts.
	RestartEvery = time.Hour
	// restartTakes is how long after a restart the sockets may still be on their way.
	restartTakes = 2 * time.Minute
	// checkFor covers an activator's longest wait between two dials, and its next probe.
	checkFor = 45 * time.Second
	// retryAfter is the least time between two tries at a path that fails, or a selector that is contested.
	retryAfter = time.Minute
	// The selector is contested after contestedAfter reverts, until it has held for fightOver.
	contestedAfter = 5
	fightOver      = 2 * time.Minute
)

// step is a Record on its way to the next, with what was found.
type step struct {
	Record
	found Evidence
	now   time.Time
}

// transition applies if no earlier one of its table does. The last of a table has no guard.
type transition struct {
	when func(*step) bool
	to   State
	do   Action
	// note, if set, updates the rest of the Record.
	note func(*step)
}

// transitions has a table for each place that the selector may lead to. The guards read the
// evidence before the state, so the rescue runs in every state, and a lost Record does no harm.
var transitions = map[Selector][]transition{
	ToRelay: {
		{when: (*step).strandedByUser, to: Stranded},
		{when: (*step).relaysFail, to: NoRelay, do: Detach, note: (*step).noteOutage},
		{when: (*step).upstreamFails, to: Isolated, do: Detach, note: (*step).noteOutage},
		{when: (*step).pathFails, to: Checking, do: Detach, note: (*step).beginCheck},
		{when: (*step).feedFails, to: FeedBlocked},
		{when: (*step).contested, to: Contested},
		{when: (*step).restartDue, to: Moving, do: Restart, note: (*step).noteRestart},
		{when: (*step).restartDeferred, to: Deferred},
		{when: (*step).socketsMoved, to: Attached},
		{to: Moving},
	},
	ToKPA: {
		{when: (*step).detachingHelped, to: Blocked, note: (*step).noteBlocked},
		{when: (*step).stillChecking, to: Checking},
		{when: (*step).noRelayReady, to: NoRelay},
		{when: (*step).relayUnreachable, to: Unreachable},
		{when: (*step).relayIsolated, to: Isolated},
		{when: (*step).knownBlocked, to: Blocked},
		{when: (*step).usersSelector, to: Manual},
		{when: (*step).yielding, to: Contested},
		{when: (*step).contested, to: Contested, do: Attach},
		{when: (*step).checked, to: Moving, do: Attach, note: (*step).noteFutile},
		{to: Moving, do: Attach},
	},
	Elsewhere: {
		{to: Foreign},
	},
}

// Step takes one transition. The caller stores the Record and takes the Action.
func Step(r Record, found Evidence, now time.Time) (Record, Action) {
	s := &step{Record: r, found: found, now: now}
	s.observe()
	t := s.choose()
	if t.note != nil {
		t.note(s)
	}
	s.State = t.to
	switch t.do {
	case Attach:
		s.Since = now
	case Detach:
		s.Since = time.Time{}
	}
	s.Keep = found.Managed && !s.Since.IsZero()
	return s.Record, t.do
}

func (s *step) choose() transition {
	table := transitions[s.found.Selector]
	for _, t := range table[:len(table)-1] {
		if t.when(s) {
			return t
		}
	}
	return table[len(table)-1]
}

// Settled says that time alone will not change the Record: only new evidence can.
func (r Record) Settled() bool {
	switch r.State {
	case Checking, Blocked, Contested:
		return false
	}
	return len(r.Symptoms) == 0
}
