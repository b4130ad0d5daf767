package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/internal/scaler/service"
)

// MaxRevisions bounds the time that a run takes.
const MaxRevisions = 100

// Service is how the traffic is divided among Revisions. The zero value is one
// Revision that has it all, in a cluster with room for any number of pods.
type Service struct {
	Name string
	// Traffic is the split at time 0, oldest Revision first. Its percentages add up to 100.
	Traffic []Target
	// Deploys come in order of time. Each makes a new latest Revision of the same template.
	Deploys []Deploy
	// InitialScale is the pods that Serving gives a new Revision before its autoscaler sees it.
	InitialScale int32
	// RolloutDuration is Serving's rollout-duration.
	RolloutDuration time.Duration
	// Room is the pods that the cluster holds, terminating ones included; 0 is no limit.
	Room int32
}

// Target is a Revision's part of the traffic.
type Target struct {
	Revision string
	Percent  int64
	// Latest is set if the part passes to each new Revision.
	Latest bool
}

// Deploy is the making of a Revision.
type Deploy struct {
	At time.Duration
	// Fails is set if none of its pods ever becomes ready.
	Fails bool
}

// NextRevision is what Serving calls the Revision that follows these.
func (s *Service) NextRevision(names []string) string {
	prefix, n := cmp.Or(s.Name, "service")+"-", len(names)
	for _, name := range names {
		if number, err := strconv.ParseInt(strings.TrimPrefix(name, prefix), 10, 32); err == nil {
			n = max(n, int(number))
		}
	}
	return fmt.Sprintf("%s%05d", prefix, n+1)
}

func (s *Service) targets() []Target {
	if len(s.Traffic) == 0 {
		return []Target{{s.NextRevision(nil), 100, true}}
	}
	return s.Traffic
}

// Plain reports whether there is only ever one Revision, with room for all its pods.
func (s *Service) Plain() bool { return len(s.Traffic) <= 1 && len(s.Deploys) == 0 && s.Room == 0 }

// Cluster is what an Autoscaler can see of its Service.
type Cluster struct {
	// Route is replaced whenever it changes.
	Route *service.Route
	// Revisions is oldest first, and leaves out those that are unrouted and have no pod.
	Revisions []service.Revision
	// Own is the Autoscaler's Revision. Unrouted is its routing state "reserve".
	Own      service.Revision
	Unrouted bool
}

// begin makes the Revisions that the run starts with, and divides its pods among them.
func (w *world) begin(first Autoscaler) {
	s := w.scenario
	pods := w.route.current.Shares(s.Start.Pods)
	for _, t := range s.Service.targets() {
		if slices.ContainsFunc(w.revisions, func(r *revision) bool { return r.name == t.Revision }) {
			continue
		}
		start, a := s.Start, first
		start.Name, start.Pods = t.Revision, min(pods[t.Revision], s.Start.Pods)
		if len(w.revisions) > 0 {
			a = first.Sibling()
		}
		w.revisions = append(w.revisions, newRevision(s, a, start, false, &w.sharing))
	}
}

// deploy makes the Revisions that are due, and has the Route follow.
func (w *world) deploy() {
	s := w.scenario
	for ; len(w.deploys) > 0 && w.deploys[0].At <= w.now; w.deploys = w.deploys[1:] {
		var names []string
		for _, r := range w.revisions {
			names = append(names, r.name)
		}
		start := Start{Name: s.Service.NextRevision(names), At: max(w.now, 1), New: true, Pods: s.Service.InitialScale}
		w.revisions = append(w.revisions, newRevision(s, w.revisions[len(w.revisions)-1].autoscaler.Sibling(), start, w.deploys[0].Fails, &w.sharing))
		w.place()
	}
	if w.route.follow(w.now, w.revisions) {
		w.redeal()
	}
	for i, h := range w.held {
		if h.pod != nil && h.pod.deleted() {
			w.resend(i, h.to)
		}
	}
}

// redeal moves the requests of Steps with the traffic.
func (w *world) redeal() {
	due := map[*revision]int{}
	for _, r := range w.revisions {
		r.credit = 0
	}
	for range w.held {
		due[w.route.deal(w.revisions)]++
	}
	var moving []int
	for i, h := range w.held {
		if due[h.to]--; due[h.to] < 0 {
			moving = append(moving, i)
		}
	}
	for _, i := range moving {
		to := w.revisions[slices.IndexFunc(w.revisions, func(r *revision) bool { return due[r] > 0 })]
		due[to]--
		w.resend(i, to)
	}
}

// resend ends a request of a Step, and sends its client's next. Among several
// Revisions, those stand for clients that call again and again.
func (w *world) resend(i int, to *revision) {
	w.finish(w.held[i], answered)
	w.held[i] = w.arrive(to, never)
}

// observe shows a Revision's autoscaler the cluster.
func (w *world) observe(own *revision) {
	c := Cluster{Route: w.route.current, Revisions: w.described[:0], Unrouted: own.unroutedAt <= w.now}
	for _, r := range w.revisions {
		d := r.describe(w.now, w.scenario.StartTime)
		if r == own {
			c.Own = d
		}
		if d.Asked > 0 || d.Terminating > 0 || c.Route.Reaches(r.name) || r.createdAt >= w.now {
			c.Revisions = append(c.Revisions, d)
		}
	}
	w.described = c.Revisions
	own.autoscaler.Observe(&c)
}

// place schedules the pods that there is room for, those of older Revisions first.
func (w *world) place() {
	var existing int32
	for _, r := range w.revisions {
		existing += r.fleet.existing(w.now)
	}
	for _, r := range w.revisions {
		pods := r.fleet.pending
		if room := w.scenario.Service.Room; room > 0 {
			pods = min(pods, max(room-existing, 0))
		}
		r.fleet.place(w.now, pods)
		existing += pods
	}
	if w.now >= w.scenario.From {
		w.mostPods = max(w.mostPods, existing)
	}
}
