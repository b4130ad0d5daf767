package goal

import "time"

// Memory is what a Tuner has learned, in a few numbers. The zero value is nothing.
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
func (u *Tuner) Memory() Memory {
	if !u.following {
		m := u.stored
		if m.IsSet() {
			m.Asleep, m.Pressure = u.keepAlive.asleep(), u.governor.Pressure
		}
		return m
	}
	const longest = 24 * 3600
	return Memory{
		Goal: u.goal, Rule: u.rule.describe(u.slots), Pressure: u.governor.Pressure, Load: u.load(), Peak: u.outlook.peak, Asleep: u.keepAlive.asleep(),
		ServiceTime: duration(min(1/u.traffic.rate, longest)), KeepAlive: duration(u.keepAlive.seconds),
	}
}

// Proven reports whether it has seen enough for its own findings to beat a Memory.
func (u *Tuner) Proven() bool { return u.account.requests >= provingRequests }

// Adopt takes another Tuner's findings on the pressure in place of its own. Only the one that orders the pods can probe them.
func (u *Tuner) Adopt(p Pressure) { u.governor.Pressure, u.governor.probe.stage = p, watching }

func (u *Tuner) restore(m Memory) {
	u.stored, u.governor.Pressure, u.outlook.peak = m, m.Pressure, m.Peak
	u.traffic.rate = 1 / max(m.ServiceTime.Seconds(), dust)
	// The stored rule takes over with the first load. The default margin would add pods until then.
	u.terms = Tuning{Set: true, ServiceTime: 1 / u.traffic.rate, Drain: leastDrain, Hold: leastHold}
	u.keepAlive.seconds = min(m.KeepAlive.Seconds(), keepAlives[len(keepAlives)-1])
	if !m.Asleep {
		u.keepAlive.idle = 0
	}
	u.account.age = youthSeconds
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }
