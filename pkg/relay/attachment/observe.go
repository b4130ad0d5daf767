package attachment

import "time"

// observe brings the Record up to date with what has happened since the last step.
func (s *step) observe() {
	s.distrustFuture()
	s.followSelector()
	s.timeSymptoms()
	if a := s.found.Activators; s.found.Selector == ToRelay && a.Connected > 0 && a.failing() <= a.Connected {
		s.Path, s.Futile = Works, 0
	}
	// The mark stands in for a Record that was lost, or never stored.
	if mark := s.found.Restarted; mark.After(s.Restarted) && !mark.After(s.now) {
		s.Restarted, s.Outage = mark, false
	}
}

// distrustFuture bounds the waits in a Record from a node with another clock.
func (s *step) distrustFuture() {
	s.Since = earlier(s.Since, s.now)
	s.Detached = earlier(s.Detached, s.now)
	s.Restarted = earlier(s.Restarted, s.now)
	s.RetryAt = earlier(s.RetryAt, s.now.Add(RestartEvery))
}

// followSelector notices the changes that others have made.
func (s *step) followSelector() {
	wasAttached := !s.Since.IsZero()
	if !s.found.Managed || wasAttached && s.now.Sub(s.Since) >= fightOver {
		s.Reverts = 0
	}
	switch attached := s.found.Selector == ToRelay; {
	case attached && !wasAttached:
		s.Since = s.now
	case !attached && wasAttached:
		s.Since = time.Time{}
		s.noteRevert()
	}
}

func (s *step) noteRevert() {
	switch {
	case !s.found.Relays.usable() || s.found.isolated():
		s.noteOutage()
	case s.State == Stranded:
		s.State = Checking // The user has done what a rescue does.
		s.beginCheck()
	case s.found.Managed:
		if s.Reverts++; s.contested() {
			s.RetryAt = s.now.Add(retryAfter)
		}
	}
}

func (s *step) noteOutage() { s.Outage = true }

// beginCheck puts the failure down to an outage where it follows one, on a path that has worked.
func (s *step) beginCheck() {
	s.Detached = s.now
	if s.Path == Works && s.found.Relays.justBack() {
		s.noteOutage()
	}
}

func (s *step) noteFutile() { s.Futile++ }

// noteBlocked puts the next try off until a restart can show at once whether it works.
// An outage explains only the path's first failure.
func (s *step) noteBlocked() {
	s.Path, s.Futile, s.Outage = Fails, 0, s.Outage && s.Path == Works
	s.RetryAt = s.now.Add(retryAfter)
	if next := s.NextRestart(); next.After(s.RetryAt) {
		s.RetryAt = next
	}
}

func (s *step) noteRestart() {
	if s.now.Sub(s.Restarted) >= 2*RestartEvery {
		s.Restarts = 0
	}
	s.Restarted, s.Outage = s.now, false
	s.Restarts++
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
