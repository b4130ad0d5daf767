package rig

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/headroom-autoscaler/headroom/test/helpers/traffic"
)

// Call is one request of a Steady load.
type Call struct {
	Sent time.Time
	// Waited is how much longer than its work it took.
	Waited   time.Duration
	Revision string
	Err      error
}

// Calls is in the order in which they ended.
type Calls []Call

// Steady is a load that does not slow down when the Service does.
type Steady struct {
	stop func()

	mu    sync.Mutex
	calls Calls
}

// Steady sends requests at an even rate a second until Stop, each of which the app holds for work.
func (s *Service) Steady(rate float64, work time.Duration) *Steady {
	s.rig.T.Helper()
	return s.send(work, func() float64 { return 1 / rate })
}

// Random is Steady with independent arrivals. They are the same in every run.
func (s *Service) Random(rate float64, work time.Duration) *Steady {
	s.rig.T.Helper()
	random := traffic.NewRandom(1, 0)
	return s.send(work, func() float64 { return random.ExpFloat64() / rate })
}

// send sends a request after each gap, in seconds.
func (s *Service) send(work time.Duration, gap func() float64) *Steady {
	s.rig.T.Helper()
	s.Host()
	ctx, cancel := context.WithCancel(s.rig.Ctx)
	var running sync.WaitGroup
	l := &Steady{stop: func() { cancel(); running.Wait() }}
	s.rig.T.Cleanup(l.stop)
	running.Go(func() {
		for next := time.Now(); ctx.Err() == nil; sleepUntil(ctx, next) {
			running.Go(func() { l.call(s, work) })
			// Requests that a busy machine has made a second late are left out, and not sent at once.
			if time.Since(next) > time.Second {
				next = time.Now()
			}
			next = next.Add(time.Duration(gap() * float64(time.Second)))
		}
	})
	return l
}

func sleepUntil(ctx context.Context, t time.Time) {
	select {
	case <-ctx.Done():
	case <-time.After(time.Until(t)):
	}
}

func (l *Steady) call(s *Service, work time.Duration) {
	ctx, cancel := context.WithTimeout(s.rig.Ctx, s.rig.Timeout)
	defer cancel()
	c := Call{Sent: time.Now()}
	c.Err = s.Open(ctx, s.work(work), func(r Reply) { c.Revision = r.Revision })
	c.Waited = max(time.Since(c.Sent)-work, 0)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.calls = append(l.calls, c)
}

// Since returns the calls that were sent from a time on, and have ended.
func (l *Steady) Since(t time.Time) Calls {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.calls), func(c Call) bool { return c.Sent.Before(t) })
}

// Stop sends no more, and waits for the calls in flight.
func (l *Steady) Stop() { l.stop() }

// Count is how many calls match.
func (calls Calls) Count(match func(Call) bool) (n int) {
	for _, c := range calls {
		if match(c) {
			n++
		}
	}
	return n
}

// Failed counts those that failed.
func (calls Calls) Failed() int { return calls.Count(func(c Call) bool { return c.Err != nil }) }

// WaitedOver counts those that waited longer than d.
func (calls Calls) WaitedOver(d time.Duration) int {
	return calls.Count(func(c Call) bool { return c.Waited > d })
}
