package goal

import "time"

// Memory is what an Estimator has learned, in a few numbers. The zero value is nothing.
type Memory struct {
	Goal Goal
	Rule Rule
	// Load is the mean that the Rule goes by, and Peak the highest load of the last hours.
	Load, Peak             float64
	ServiceTime, KeepAlive time.Duration
	// Asleep is set if no request had come for the KeepAlive.
	Asleep   bool
	Pressure Pressure
}

// IsSet reports whether anything was learned.
func (m *Memory) IsSet() bool { return m.Goal.IsSet() }

// Memory returns what has been learned.
func (e *Estimator) Memory() Memory {
	if !e.following {
		m := e.stored
		if m.IsSet() {
			m.Asleep, m.Pressure = e.keepAlive.asleep(), e.governor.Pressure
		}
		return m
	}
	const longest = 24 * 3600
	return Memory{
		Goal: e.goal, Rule: e.rule.describe(e.slots), Pressure: e.governor.Pressure, Load: e.load(), Peak: e.outlook.peak, Asleep: e.keepAlive.asleep(),
		ServiceTime: duration(min(1/e.traffic.rate, longest)), KeepAlive: duration(e.keepAlive.seconds),
	}
}

// Proven reports whether it has seen enough for its own findings to beat a Memory.
func (e *Estimator) Proven() bool { return e.account.requests >= provingRequests }

// Adopt takes another Estimator's findings on the pressure in place of its own. Only the one that orders the pods can probe them.
func (e *Estimator) Adopt(p Pressure) { e.governor.Pressure, e.governor.probe.stage = p, watching }

func (e *Estimator) restore(m Memory) {
	e.stored, e.governor.Pressure, e.outlook.peak = m, m.Pressure, m.Peak
	e.traffic.completions, e.traffic.slotSeconds = trusted, trusted*m.ServiceTime.Seconds()
	e.keepAlive.seconds = min(m.KeepAlive.Seconds(), keepAlives[len(keepAlives)-1])
	if !m.Asleep {
		e.keepAlive.idle = 0
	}
	e.account.age = youthSeconds
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }
