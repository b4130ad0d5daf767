package demand

import (
	"math"
	"slices"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/capacity"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/goal"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

const (
	// reportLife is how long an activator's report stands. Reports come each
	// second, and an activator that dies sends no final zero.
	reportLife = 4 * time.Second
	// HangLife is how long after its last report an activator may be hanging and
	// still count as heard: a relay keeps its socket for 10 s after the last ping.
	HangLife = 12 * time.Second
	// Settling is how long a new Meter listens before silence means no load.
	Settling = 2 * time.Second
	// maxSources bounds memory against reports from ever new names.
	maxSources = 1024
)

// flow is load in both of its measures.
type flow struct {
	// concurrency is requests in flight; rate is arrivals per second.
	concurrency, rate float64
}

func (f flow) plus(g flow) flow { return flow{f.concurrency + g.concurrency, f.rate + g.rate} }

func (f flow) times(k float64) flow { return flow{f.concurrency * k, f.rate * k} }

func (f flow) atLeast(g flow) flow {
	return flow{max(f.concurrency, g.concurrency), max(f.rate, g.rate)}
}

func (f flow) atMost(g flow) flow {
	return flow{min(f.concurrency, g.concurrency), min(f.rate, g.rate)}
}

func (f flow) in(m observe.Metric) float64 {
	if m == observe.RPS {
		return f.rate
	}
	return f.concurrency
}

// source is the newest word of one activator.
type source struct {
	name string
	flow flow
	at   time.Duration
	// span is the part of a second that flow's concurrency is a mean over. An
	// activator begins to measure at a first request, and announces that with a span of 0.
	span float64
	// announced is set while the newest message is the one that an activator
	// sends for a first request. It subtracts that request from its next report.
	announced bool
	// assumed is set while that request is all that is known to be in flight. It may have ended.
	assumed bool
	// cold is set if no pod was ready when it came.
	cold bool
}

func (s *source) expired(now time.Duration) bool { return now-s.at >= reportLife }

// second is one closed second of a Revision's load.
type second struct {
	// flow is the newest load at its end. Reports are means over a second already.
	flow
	// arrivals is the requests that arrived in it.
	arrivals float64
	// ready is the pods that could serve it.
	ready int32
	// complete is false if a source was missing: flow is then a lower bound.
	complete bool
	// lone is set if it had no more than a request or two, too short for a report to time.
	lone bool
}

// Meter follows the load of one Revision.
type Meter struct {
	sizing  Sizing
	sources []source
	overlap overlap
	// doubtUntil is until when a source whose report has expired may be hanging.
	doubtUntil time.Duration
	// direct is the load that reaches pods past the activators.
	direct flow
	// sums holds activators' plus direct load at the end of the last two seconds.
	sums [2]flow

	// ready and complete are as of the latest Estimate, which wanted some pods for more than a hold.
	ready, wanted int32
	complete      bool

	// open gathers the second that began at opened, up to the time upTo.
	open         second
	opened, upTo time.Duration
	born         time.Duration
	lastRequest  time.Duration
	lastArrival  time.Duration
	// spent is the request-seconds that have been measured.
	spent float64

	estimator estimator
	filling   filling
	pings     pings
	waits     waits
	// pursuit is nil unless there has been a goal.
	pursuit *pursuit
}

// NewMeter returns a Meter that starts listening at now.
func NewMeter(now time.Duration, s Sizing) Meter {
	return Meter{sizing: s, doubtUntil: now, opened: now, upTo: now, born: now, lastRequest: now, lastArrival: math.MinInt64}
}

// Resize applies new settings and keeps what history fits them.
func (m *Meter) Resize(s Sizing) { m.sizing = s }

// Report takes in one message from an activator.
func (m *Meter) Report(now time.Duration, r observe.Report) {
	m.advance(now)
	// The first-request message is not flagged: it is a 1 from a source with no load.
	i := slices.IndexFunc(m.sources, func(s source) bool { return s.name == r.Source })
	next := source{name: r.Source, flow: flow{r.Concurrency, r.Requests}, at: now, span: 1, cold: m.ready == 0}
	switch {
	case i < 0:
		if next.flow == (flow{1, 1}) {
			next.announced, next.assumed, next.span = true, true, 0
		}
	case m.sources[i].announced:
		next.assumed, next.span = r.Concurrency == 0, min((now-m.sources[i].at).Seconds(), 1)
		next.flow = next.flow.plus(flow{1, 1})
		if m.sources[i].cold && next.cold {
			// The mean is of a second that began before the load did. With no pod, all that arrived still wait.
			next.flow.concurrency = max(next.flow.concurrency, next.flow.rate)
		}
	}
	if m.open.arrivals += r.Requests; r.Requests > 0 {
		m.lastArrival = now
	}
	if !next.assumed {
		m.spent += next.flow.concurrency * next.span
	}

	switch {
	case next.flow == flow{}:
		if i < 0 {
			return
		}
		// A first request that ended within its first report was served, if only by a pod that was not ready by the API's account.
		if s := &m.sources[i]; s.assumed && s.cold && len(m.sources) == 1 && m.waits.line != nil {
			m.waits.line.Withdraw()
		}
		m.sources = slices.Delete(m.sources, i, i+1)
		return
	case i >= 0:
		m.sources[i] = next
	case len(m.sources) < maxSources:
		m.sources = append(m.sources, next)
	}
	m.lastRequest = now
}

// Scraped takes in one round of readings. A pod that did not answer is taken
// to be as busy as the mean of those that did; a round with no answer from the
// pods that it asked changes nothing.
func (m *Meter) Scraped(now time.Duration, s observe.Scrape) {
	m.advance(now)
	switch {
	case s.Asked == 0:
		m.direct = flow{}
	case s.Answered > 0:
		m.direct = flow{s.Concurrency, s.Requests}.times(float64(s.Asked) / float64(s.Answered))
		if m.direct != (flow{}) {
			m.lastRequest = now
		}
		if s.Requests > 0 {
			m.lastArrival = now
		}
	}
}

// Demand estimates the pods that the load needs. From now on, ready pods serve
// it, and complete says whether every source is heard.
func (m *Meter) Demand(now time.Duration, ready int32, complete bool) Estimate {
	m.advance(now)
	m.ready, m.complete = ready, complete
	m.open.complete = m.open.complete && complete
	newest := m.newest()
	m.pursue()
	d := m.estimator.demand(m.tuned(), newest, ready)
	if ready > 0 && !m.estimator.tuning.Set {
		m.pings.discount(&d, newest, m.assumed())
	}
	d.Goal = m.pursuit.standing()
	m.filling.raise(m.sizing, m.pressure(), newest, ready, &d)
	m.wanted = d.Pods - d.Held
	return d
}

// DoubtUntil is until when silence may not mean that load has ended. A sound
// activator reports a zero after its last request, so one that just stops has
// died, or hangs with its callers still waiting.
func (m *Meter) DoubtUntil(now time.Duration) time.Duration {
	until := m.doubtUntil
	for i := range m.sources {
		if s := &m.sources[i]; s.expired(now) {
			until = max(until, s.at+HangLife)
		}
	}
	return until
}

// Direct reports whether requests are known to reach pods past the activators.
func (m *Meter) Direct() bool { return m.direct != flow{} }

// LastRequest is when a request was last seen, or else when listening began.
func (m *Meter) LastRequest() time.Duration { return m.lastRequest }

// LastArrival is when a request was last seen to come. With none, it is the earliest time there is.
func (m *Meter) LastArrival() time.Duration { return m.lastArrival }

// ResetIdle makes the time with no request start again now.
func (m *Meter) ResetIdle(now time.Duration) { m.lastRequest = now }

// Memory is what a Meter has learned that is worth keeping across a restart.
type Memory struct {
	// ServiceTime is how long a request holds a slot; 0 is not known yet.
	ServiceTime time.Duration
	LastRequest time.Duration
	// Goal is what keeps a goal; nil is not known yet.
	Goal *goal.Memory
	// Capacity is what a pod that slows can take.
	Capacity capacity.Memory
}

// Memory returns what the Meter has learned.
func (m *Meter) Memory() Memory {
	return Memory{ServiceTime: m.estimator.serviceTime.learned(), LastRequest: m.lastRequest, Goal: m.goalMemory(), Capacity: m.filling.memory()}
}

// Legacy is what a Meter has learned that holds for another Revision too. That leaves out a stall.
func (m *Meter) Legacy() Memory {
	mem := m.Memory()
	if t := &m.estimator.stall; t.stalled {
		if mem.ServiceTime, mem.Goal = 0, nil; t.healthy.known {
			mem.ServiceTime = toDuration(t.healthy.service)
		}
	}
	return mem
}

// Restore takes in what an earlier Meter learned, and the pods that it left. Its own observations win.
func (m *Meter) Restore(mem Memory, pods int32) {
	m.restoreGoal(mem.Goal, pods)
	m.estimator.serviceTime.assume(mem.ServiceTime)
	// A Meter that has timed no request cannot have found a capacity false.
	if mem.Capacity.Capacity > 0 || mem.ServiceTime > 0 {
		m.filling.restore(mem.Capacity)
	}
	if m.lastRequest == m.born {
		m.lastRequest = min(mem.LastRequest, m.born)
	}
}

// proxied is the load at the activators. With no ready pod no request ends, so none counts twice.
func (m *Meter) proxied() (f flow) {
	var most float64
	for i := range m.sources {
		f, most = f.plus(m.sources[i].flow), max(most, m.sources[i].flow.concurrency)
	}
	if len(m.sources) > 1 && m.ready > 0 {
		if steady, ok := m.overlap.steady(m.measured()); ok {
			f.concurrency = max(steady, most)
		}
	}
	return f
}

// measured is the sum of the reports, each as a mean over a whole second.
func (m *Meter) measured() (f flow) {
	for i := range m.sources {
		s := &m.sources[i]
		f = f.plus(flow{s.flow.concurrency * s.span, s.flow.rate})
	}
	return f
}

// timed is the load less the first requests that activators have only announced. Those of several may never have met.
func (m *Meter) timed() float64 {
	inFlight := m.direct.concurrency
	for i := range m.sources {
		if s := &m.sources[i]; !s.assumed {
			inFlight += s.flow.concurrency
		}
	}
	return inFlight
}

// assumed reports whether the only sign of load is activators' first requests.
func (m *Meter) assumed() bool {
	return !m.Direct() && !slices.ContainsFunc(m.sources, func(s source) bool { return !s.assumed })
}

// newest is the load right now. Activators and pods report out of step, so for
// a moment after the path changes both show the same traffic. Their sum
// therefore counts only once it has lasted.
func (m *Meter) newest() flow {
	proxied := m.proxied()
	lasting := proxied.plus(m.direct).atMost(m.sums[0]).atMost(m.sums[1])
	return proxied.atLeast(m.direct).atLeast(lasting)
}

// advance closes every second that ended by now.
func (m *Meter) advance(now time.Duration) {
	for now >= m.opened+time.Second {
		if len(m.sources) == 0 && !m.Direct() && m.estimator.idle() && m.waitsIdle() && m.open.arrivals == 0 {
			// Nothing would change however many seconds passed, as after a sleep.
			m.pings.observe(second{})
			m.opened += (now - m.opened).Truncate(time.Second)
			m.upTo, m.sums, m.overlap, m.open = m.opened, [2]flow{}, overlap{}, second{complete: m.complete}
			break
		}
		m.gather(m.opened + time.Second)
		m.closeSecond()
	}
	m.gather(now)
}

func (m *Meter) gather(until time.Duration) {
	if until <= m.upTo {
		return
	}
	direct := m.direct.times((until - m.upTo).Seconds())
	m.open.arrivals, m.spent = m.open.arrivals+direct.rate, m.spent+direct.concurrency
	m.overlap.gather(m.measured(), until-m.upTo)
	m.upTo = until
}

func (m *Meter) closeSecond() {
	m.overlap.closeSecond()
	m.open.flow, m.open.ready = m.newest(), m.ready
	m.open.lone = m.open.arrivals <= 2 && (m.open.concurrency < 1 || m.assumed())
	if m.opened >= m.born+Settling {
		m.estimator.observe(m.tuned(), m.open)
		m.filling.observe(m.sizing, m.pressure(), m.open, &m.estimator)
	}
	m.pings.observe(m.open)
	m.followWaits(m.open)
	m.opened += time.Second
	m.open = second{complete: m.complete}
	m.doubtUntil = m.DoubtUntil(m.opened)
	m.sources = slices.DeleteFunc(m.sources, func(s source) bool { return s.expired(m.opened) })
	m.sums = [2]flow{m.proxied().plus(m.direct), m.sums[0]}
}
