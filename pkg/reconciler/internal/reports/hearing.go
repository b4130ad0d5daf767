package reports

// Hearing returns what the Sink was last told.
func (s *Stream) Hearing() Hearing {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Hearing{Ready: s.audit.Ready, Unheard: s.audit.Unheard}
}
