package attachment

import "time"

// Symptom is something amiss while the selector leads to the relay. It counts once it has lasted.
type Symptom string

const (
	relaysDown        Symptom = "RelaysDown"
	relaysSilent      Symptom = "RelaysSilent"
	relaysIsolated    Symptom = "RelaysIsolated"
	activatorsCutOff  Symptom = "ActivatorsCutOff"
	activatorsUnready Symptom = "ActivatorsUnready"
	activatorsHung    Symptom = "ActivatorsHung"
	relayBypassed     Symptom = "RelayBypassed"
)

const (
	// rescueAfter leaves an activator time to redial before it turns unready, 20 to 25 s after it
	// lost its socket. A shorter wait would gain the KPA less than the restart that follows costs it.
	rescueAfter = 12 * time.Second
	// isolatedAfter is longer than the stock autoscaler stays ready once it has hung, or its node is lost.
	isolatedAfter = time.Minute
	// hungAfter is longer than the kubelet takes to restart an activator that fails its probes.
	hungAfter = 3 * time.Minute
	// maxPatience bounds the back-off between detachments that do not help.
	maxPatience = 10 * time.Minute

	// settle is the time for the nodes' proxies to learn of a new selector.
	settle = 3 * time.Second
	// bypassAfter is longer than an activator stays ready once it has hung, or its node is lost.
	bypassAfter = 90 * time.Second
)

// symptoms says what shows each symptom, and for how long it is borne. The less that it
// points at the relay, the longer. Each of the activators' symptoms includes the one before,
// so that answers which come and go cannot put off the rescue for ever.
//
//	Evidence                                      Usually  On a path that has yet to work
//	No relay is ready                             12 s     12 s
//	Activators say that they have no socket       12 s     12 s
//	Activators are unready, and cannot be asked   20 s     5 s
//	Activators are unready, and hang              3 min    20 s
//	No relay reaches a ready stock autoscaler     1 min    1 min
//	No relay answers the controller               never    20 s
//
// As the third includes the second, a path that has yet to work is left after 5 s in both cases.
var symptoms = map[Symptom]struct {
	present  func(Evidence) bool
	patience func(*step) time.Duration
}{
	relaysDown: {
		func(e Evidence) bool {
			return e.Relays.Ready == 0 || !e.Relays.usable() && e.Activators.CutOff > e.Activators.Connected
		},
		func(*step) time.Duration { return rescueAfter },
	},
	relaysSilent: {
		func(e Evidence) bool { return e.Relays.Ready > 0 && !e.Relays.usable() },
		func(*step) time.Duration { return 20 * time.Second },
	},
	relaysIsolated: {
		Evidence.isolated,
		func(*step) time.Duration { return isolatedAfter },
	},
	activatorsCutOff: {
		func(e Evidence) bool { return e.Relays.usable() && e.Activators.CutOff > e.Activators.Connected },
		suspicion(rescueAfter, rescueAfter),
	},
	activatorsUnready: {
		func(e Evidence) bool { return e.Activators.CutOff+e.Activators.Unready > e.Activators.Connected },
		suspicion(5*time.Second, 20*time.Second),
	},
	activatorsHung: {
		func(e Evidence) bool { return e.Activators.failing() > e.Activators.Connected },
		suspicion(20*time.Second, hungAfter),
	},
	relayBypassed: {
		func(e Evidence) bool {
			return e.Relays.usable() && e.Relays.Answering == e.Relays.Ready && !e.isolated() && e.Activators.bypassing() > 0
		},
		(*step).bypassPatience,
	},
}

// suspicion is a patience that grows while detaching does not help. It is short
// on a path that has never worked, once no activator is left to take requests.
func suspicion(unproven, proven time.Duration) func(*step) time.Duration {
	return func(s *step) time.Duration {
		if s.Path == Works || s.found.Activators.bypassing() > 0 {
			return doubled(proven, s.Futile, maxPatience)
		}
		return doubled(unproven, s.Futile, maxPatience)
	}
}

// bypassPatience is short only where a socket to the stock autoscaler is the one likely explanation.
// It is long if a restart would wake an owner who undoes it, as the webhook may be about to start.
func (s *step) bypassPatience() time.Duration {
	mayBeHung := s.found.Activators.Quiet > 0 && s.Path == Works
	if s.State == Attached || s.found.Relays.Silent > 0 || mayBeHung || s.found.WouldRevert {
		return bypassAfter
	}
	return settle
}

// timeSymptoms starts and stops the symptoms' clocks. It leaves the old map as it is.
func (s *step) timeSymptoms() {
	before := s.Symptoms
	s.Symptoms = nil
	if s.found.Selector != ToRelay {
		return
	}
	s.Symptoms = map[Symptom]time.Time{}
	for name, symptom := range symptoms {
		if !symptom.present(s.found) {
			continue
		}
		s.Symptoms[name] = s.now
		if since, ok := before[name]; ok {
			s.Symptoms[name] = earlier(since, s.now)
		}
	}
}

func (s *step) lasted(name Symptom) bool {
	since, ok := s.Symptoms[name]
	return ok && s.now.Sub(since) >= symptoms[name].patience(s)
}
