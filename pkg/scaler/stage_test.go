package scaler

import (
	"fmt"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

const second = time.Second

// stage is a Service whose Route and pods a test sets by hand. It shows what the
// simulator's cluster cannot: quotas, other classes, and views that are out of step.
type stage struct {
	Service
	t         *testing.T
	now       time.Duration
	route     rollout.Route
	actors    []*actor
	old, next *actor
}

// actor is a Revision whose pods serve one request each.
type actor struct {
	Member
	rollout.Revision
	// load is the requests in flight, and rate those that arrive each second.
	load, rate float64
	incomplete bool
}

// deploying has old serve a load that needs busy pods, with spare more, as new is made with one.
func deploying(t *testing.T, busy, spare int32, change ...func(*Settings)) *stage {
	s := &stage{t: t, route: rollout.Route{Present: rollout.Split{"old": 100}, Latest: 100, Candidates: []string{"old"}, Settled: true}}
	s.old = s.add("old", busy+spare, append(change, func(set *Settings) { set.Policy.Buffer.Pods = spare })...)
	s.old.serves(busy, busy+spare)
	s.old.rate = float64(busy)
	s.pass(2 * time.Minute)
	s.next = s.deploy("new", append(change, func(set *Settings) { set.Policy.Buffer.Pods = spare })...)
	return s
}

func (s *stage) add(name string, pods int32, change ...func(*Settings)) *actor {
	set := Settings{
		Sizing:    demand.Sizing{Capacity: 1, Target: 1, Slots: 1, Window: time.Minute},
		Policy:    rules.Policy{Initial: 1},
		Lifecycle: lifecycle.Config{BurstCapacity: -1, ProgressDeadline: 10 * time.Minute},
	}
	for _, c := range change {
		c(&set)
	}
	a := &actor{Member: Member{Name: name, Scaler: New(s.now, set, pods)}}
	a.Revision = rollout.Revision{Name: name, Sizing: set.Sizing, Asked: pods, Placed: pods, StartTime: 10 * second}
	s.actors = append(s.actors, a)
	return a
}

func (s *stage) deploy(name string, change ...func(*Settings)) *actor {
	s.route.Candidates = append(s.route.Candidates, name)
	a := s.add(name, 1, change...)
	if s.old.Scaler != nil {
		a.Inherit(s.now, s.old.Scaler)
	}
	return a
}

func (a *actor) serves(load, pods int32) {
	a.Resume(0, Found{Phase: lifecycle.Active, Initialized: true})
	a.Scaled(0, pods)
	a.load, a.Initialized = float64(load), true
	a.has(pods, pods)
}

func (a *actor) has(placed, ready int32) { a.Placed, a.Ready = placed, ready }

// pass steps now, and after each second's reports. An actor with no Scaler is of another class.
func (s *stage) pass(d time.Duration) {
	for end, arrived := s.now+d, false; ; s.now, arrived = s.now+second, true {
		snapshot := Snapshot{Route: &s.route}
		for _, a := range s.actors {
			if a.load == 0 {
				a.rate = 0
			}
			if a.Scaler != nil {
				a.Asked, a.World = a.Replicas(), World{Ready: a.Ready, Placed: a.Placed, Shortage: a.Shortage, Unrouted: !s.route.Reaches(a.Member.Name), Incomplete: a.incomplete}
				if arrived {
					a.Report(s.now, observe.Report{Source: "activator", Concurrency: a.load, Requests: a.rate})
				}
				snapshot.Members = append(snapshot.Members, &a.Member)
			}
			snapshot.Revisions = append(snapshot.Revisions, a.Revision)
		}
		s.Step(s.now, &snapshot)
		for _, m := range snapshot.Members {
			m.Scaled(s.now, m.Plan.Replicas)
		}
		if s.now >= end {
			return
		}
	}
}

// move has the Route give all traffic to a Revision that is the latest ready one.
func (s *stage) move(to *actor, settled bool) {
	s.route.Present, s.route.Candidates, s.route.Settled = rollout.Split{to.Member.Name: 100}, []string{to.Member.Name}, settled
}

// hang piles up requests on a Revision that has served one-second ones.
func (s *stage) hang(a *actor, d time.Duration) {
	for range d / second {
		a.load += a.rate
		s.pass(second)
	}
}

// counts is what each Revision asks for, with a star if it is ready.
func (s *stage) counts() (text string) {
	for _, a := range s.actors {
		if text += fmt.Sprint(" ", a.Plan.Replicas); a.Plan.Initialized {
			text += "*"
		}
	}
	return text[1:]
}

// after lets time pass, and checks the counts.
func (s *stage) after(d time.Duration, why, want string) {
	s.t.Helper()
	if s.pass(d); s.counts() != want {
		s.t.Fatalf("%s: the counts are %s, want %s; the newest has %+v", why, s.counts(), want, s.actors[len(s.actors)-1].Plan.Role)
	}
}

func surge(pods int32) func(*Settings) {
	return func(s *Settings) { s.Rollout.Surge = rollout.Surge{Limited: true, Extra: rules.Buffer{Pods: pods}} }
}
