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
	Asleep bool
}

// IsSet reports whether anything was learned.
func (m *Memory) IsSet() bool { return m.Goal.IsSet() }

// Memory returns what has been learned.
func (e *Estimator) Memory() Memory {
	if !e.following {
		m := e.stored
		m.Asleep = m.IsSet() && e.keepAlive.asleep()
		return m
	}
	const longest = 24 * 3600
	return Memory{
		Goal: e.goal, Rule: e.rule, Load: e.load(), Peak: e.outlook.peak, Asleep: e.keepAlive.asleep(),
		ServiceTime: duration(min(1/e.traffic.rate, longest)), KeepAlive: duration(e.keepAlive.seconds),
	}
}

// Proven reports whether it has seen enough for its own findings to beat a Memory.
func (e *Estimator) Proven() bool { return e.account.requests >= provingRequests }

func (e *Estimator) restore(m Memory) {
	e.stored, e.rule, e.outlook.peak = m, m.Rule, m.Peak
	e.traffic.completions, e.traffic.slotSeconds = trusted, trusted*m.ServiceTime.Seconds()
	e.keepAlive.seconds = min(m.KeepAlive.Seconds(), keepAlives[len(keepAlives)-1])
	if !m.Asleep {
		e.keepAlive.idle = 0
	}
	e.account.age = youthSeconds
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }
