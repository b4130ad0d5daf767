package rig

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// Load keeps a number of requests in flight until the test ends. Any request that fails, fails the test.
type Load struct {
	rig         *Rig
	host, query string
	held        bool
	running     sync.WaitGroup

	mu        sync.Mutex
	callers   []*caller // Oldest first.
	completed int
}

// caller has one request in flight at a time.
type caller struct {
	hangUp context.CancelFunc
	reply  *Reply // The newest. Guarded by Load.mu.
}

// Hold opens n requests that last until Set releases them. Each stays with the pod that it first reaches.
// In Serve mode that may be a full pod, where it then waits for good: use Loop to spread over new pods.
func (s *Service) Hold(n int) *Load {
	s.rig.T.Helper()
	return s.load(n, "hold", true)
}

// Loop starts n callers that each send a request with this query, such as "sleep=500ms", as soon as their last one ends.
func (s *Service) Loop(n int, query string) *Load {
	s.rig.T.Helper()
	return s.load(n, query, false)
}

func (s *Service) load(n int, query string, held bool) *Load {
	s.rig.T.Helper()
	l := &Load{rig: s.rig, host: s.Host(), query: query, held: held}
	s.rig.T.Cleanup(func() {
		l.resize(0)
		l.running.Wait()
	})
	l.Set(n)
	return l
}

// Set changes the number of requests in flight. The newest callers hang up first.
func (l *Load) Set(n int) {
	l.rig.T.Helper()
	l.rig.Logf("load %d on %s", n, l.host)
	l.resize(n)
}

func (l *Load) resize(n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.callers) < n {
		ctx, hangUp := context.WithCancel(l.rig.Ctx)
		c := &caller{hangUp: hangUp}
		l.callers = append(l.callers, c)
		l.running.Go(func() { l.call(ctx, c) })
	}
	for _, c := range l.callers[n:] {
		c.hangUp()
	}
	l.callers = l.callers[:n]
}

// call stops at its first failure, so that an outage is reported once for each caller.
func (l *Load) call(ctx context.Context, c *caller) {
	for {
		err := send(ctx, l.rig.Ingress, l.host, l.query, func(reply Reply) {
			l.mu.Lock()
			defer l.mu.Unlock()
			c.reply = &reply
		})
		if ctx.Err() != nil {
			return
		}
		if err == nil && l.held {
			err = errors.New("the server ended a held request")
		}
		if err != nil {
			l.rig.T.Errorf("a request failed at %s: %v", time.Now().UTC().Format("15:04:05.0"), err)
			return
		}
		l.mu.Lock()
		l.completed++
		l.mu.Unlock()
	}
}

// Replies returns the newest reply of each caller that has had one, oldest caller first.
func (l *Load) Replies() []Reply {
	l.mu.Lock()
	defer l.mu.Unlock()
	var replies []Reply
	for _, c := range l.callers {
		if c.reply != nil {
			replies = append(replies, *c.reply)
		}
	}
	return replies
}

// WaitServed waits until n callers have reached a pod, and returns Replies.
func (l *Load) WaitServed(n int) []Reply {
	l.rig.T.Helper()
	var replies []Reply
	l.rig.Eventually(fmt.Sprintf("%d served", n), func() error {
		if replies = l.Replies(); len(replies) < n {
			return fmt.Errorf("only %d are", len(replies))
		}
		return nil
	})
	return replies
}

// Completed counts the requests that have run to their end.
func (l *Load) Completed() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.completed
}
