package rig

import (
	"fmt"
	"sync"
	"time"
)

// Computes makes the requests of Play and Steady CPU-bound. Each gets the work that fills a pod's CPU limit for
// the request's duration, so requests that share a pod slow each other down.
//
// The kernel hands out a limit every 100 ms, so a request on an idle pod may end up to that much early.
func (s *Service) Computes() *Service {
	s.rig.T.Helper()
	s.cpuLimit = s.Object().Spec.Template.Spec.GetContainer().Resources.Limits.Cpu().MilliValue()
	if s.cpuLimit == 0 {
		s.rig.T.Fatalf("%s has no CPU limit", s.Name)
	}
	return s
}

// Backend stands for a database that serves one request at a time, however many pods call it.
type Backend struct {
	mu   sync.Mutex
	free time.Time
}

// Take queues some work, and returns how long it will be until that is done.
func (b *Backend) Take(work time.Duration) time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	b.free = now.Add(max(b.free.Sub(now), 0) + work)
	return b.free.Sub(now)
}

// Behind makes the app hold each request of Play and Steady for as long as a Backend would.
func (s *Service) Behind(b *Backend) *Service {
	s.backend = b
	return s
}

// TakesTurns makes each pod serve the requests of Play and Steady one at a time.
func (s *Service) TakesTurns() *Service {
	s.takesTurns = true
	return s
}

// work is the query of a request that takes d on an idle pod.
func (s *Service) work(d time.Duration) string {
	if s.backend != nil {
		d = s.backend.Take(d)
	}
	switch {
	case s.cpuLimit > 0:
		return fmt.Sprintf("cpu=%dus", d.Microseconds()*s.cpuLimit/1000)
	case s.takesTurns:
		return fmt.Sprintf("turn=%dus", d.Microseconds())
	}
	return fmt.Sprintf("sleep=%dus", d.Microseconds())
}
