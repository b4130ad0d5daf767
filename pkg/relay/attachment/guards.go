package attachment

// The guards of the transitions while the selector leads to the relay.

func (s *step) strandedByUser() bool {
	return !s.found.Managed && (s.relaysFail() || s.upstreamFails() || s.pathFails())
}

// relaysFail also takes back a switch that nothing has ever vouched for.
func (s *step) relaysFail() bool {
	unvouched := s.lasted(relaysSilent) && s.Path != Works
	return s.lasted(relaysDown) || unvouched || !s.found.Relays.usable() && s.pathFails()
}

func (s *step) upstreamFails() bool { return s.lasted(relaysIsolated) }

// pathFails needs a stock autoscaler to go back to. Without one, only the relay can keep an activator ready.
func (s *step) pathFails() bool {
	return s.found.KPAReady && (s.lasted(activatorsCutOff) || s.lasted(activatorsUnready) || s.lasted(activatorsHung))
}

func (s *step) feedFails() bool { return s.lasted(relaysSilent) }

func (s *step) restartDue() bool {
	return s.lasted(relayBypassed) && s.found.KPAReady && !s.now.Before(s.NextRestart())
}

func (s *step) restartDeferred() bool {
	return s.lasted(relayBypassed) && s.now.Sub(s.Restarted) >= restartTakes
}

// socketsMoved stays true through an activator's own troubles.
func (s *step) socketsMoved() bool {
	a := s.found.Activators
	return s.State == Attached || a.Connected > 0 && a.bypassing() == 0
}

// The guards while it leads to the stock autoscaler.

func (s *step) detachingHelped() bool {
	a := s.found.Activators
	return s.checked() && a.bypassing() > 0 && a.failing() <= a.Connected
}

func (s *step) stillChecking() bool { return s.checked() && s.now.Sub(s.Detached) < checkFor }

func (s *step) checked() bool { return s.State == Checking }

func (s *step) noRelayReady() bool { return s.found.Relays.Ready == 0 }

func (s *step) relayUnreachable() bool { return s.found.Relays.Answering < s.found.Relays.Ready }

func (s *step) relayIsolated() bool { return s.found.isolated() }

// knownBlocked has no end where only the user can try again.
func (s *step) knownBlocked() bool {
	return s.Path == Fails && !s.contested() && (s.now.Before(s.RetryAt) || !s.found.Managed)
}

func (s *step) usersSelector() bool { return !s.found.Managed }

func (s *step) yielding() bool { return s.contested() && s.now.Before(s.RetryAt) }
