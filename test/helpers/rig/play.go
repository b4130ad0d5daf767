package rig

import (
	"context"
	"sync"
	"time"

	"github.com/headroom-autoscaler/headroom/test/helpers/traffic"
)

// Played is what a Service's callers met, and what its pods cost.
type Played struct {
	traffic.Figures
	// StartTime is the mean time from a pod's creation until it listened.
	StartTime time.Duration
}

// Play sends a trace to each Service at once, every request on time whether or not earlier ones
// were answered. It takes length, or until the last answer. Callers hang up after timeout, and
// count with the time that they spent beyond their request's own. Any other failure fails the test.
func (r *Rig) Play(trace traffic.Trace, length, timeout time.Duration, services ...*Service) []Played {
	r.T.Helper()
	var (
		played   = make([]Played, len(services))
		logs     []*podLog
		mu       sync.Mutex
		inFlight sync.WaitGroup
	)
	for _, s := range services {
		s.Host()
		logs = append(logs, watchPods(r, s.Revision.Name))
	}
	begin := time.Now()
	for _, request := range trace {
		time.Sleep(time.Until(begin.Add(request.Arrival)))
		for i, s := range services {
			inFlight.Go(func() {
				took, gaveUp := s.play(request, timeout, logs[i].answered)
				mu.Lock()
				defer mu.Unlock()
				played[i].WaitSeconds.Mean += max(0, took-request.Duration).Seconds() / float64(len(trace))
				played[i].LatencySeconds.Mean += took.Seconds() / float64(len(trace))
				played[i].LatencySeconds.Max = max(played[i].LatencySeconds.Max, took.Seconds())
				if gaveUp {
					played[i].GaveUp++
				}
			})
		}
	}
	inFlight.Wait()
	time.Sleep(time.Until(begin.Add(length)))
	for i, log := range logs {
		played[i].PodSeconds, played[i].PodStarts = log.cost(begin.Add(length))
		played[i].StartTime = log.meanStartTime()
	}
	return played
}

func (s *Service) play(request traffic.Request, timeout time.Duration, answered func(Reply)) (took time.Duration, gaveUp bool) {
	ctx, cancel := context.WithTimeout(s.rig.Ctx, timeout)
	defer cancel()
	sent := time.Now()
	err := s.Open(ctx, s.work(request.Duration), answered)
	if err != nil && ctx.Err() == nil {
		s.rig.T.Errorf("the request at %v failed: %v", request.Arrival, err)
	}
	return time.Since(sent), err != nil && ctx.Err() != nil
}
