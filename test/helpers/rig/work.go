package rig

import (
	"fmt"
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

// work is the query of a request that takes d on an idle pod.
func (s *Service) work(d time.Duration) string {
	if s.cpuLimit > 0 {
		return fmt.Sprintf("cpu=%dus", d.Microseconds()*s.cpuLimit/1000)
	}
	return fmt.Sprintf("sleep=%dus", d.Microseconds())
}
