package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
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
	// RollbackAt is when all traffic is pinned to the Revision that had it before the newest; 0 is never.
	RollbackAt time.Duration
	// IngressLag is how long the traffic takes to follow the Route's status.
	IngressLag time.Duration
	// Room is the pods that the cluster holds, terminating ones included; 0 is no limit.
	Room int32
	// NodeTime is how long a pod that finds no Room waits for a new node; 0 is for ever.
	NodeTime time.Duration
	// Shares is set if other Services or a budget bear on its pods.
	Shares bool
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
func (s *Service) Plain() bool {
	return len(s.Traffic) <= 1 && len(s.Deploys) == 0 && s.Room == 0 && !s.Shares
}

// Cluster is what an Autoscaler can see of its Service.
type Cluster struct {
	// Route is replaced whenever it changes.
	Route *rollout.Route
	// Revisions is oldest first, and leaves out those that are unrouted and have no pod or request.
	Revisions []rollout.Revision
	// Own is the Autoscaler's Revision. Unrouted is its routing state "reserve", and
	// Incomplete is set until its Deployment has once had all of its pods ready.
	Own                  rollout.Revision
	Unrouted, Incomplete bool
}

// begin makes the Revisions that the run starts with, and divides its pods among them.
func (t *tenant) begin(first Autoscaler) {
	s := t.scenario
	pods := t.route.current.Shares(s.Start.Pods)
	for _, target := range s.Service.targets() {
		if slices.ContainsFunc(t.revisions, func(r *revision) bool { return r.name == target.Revision }) {
			continue
		}
		start, a := s.Start, first
		start.Name, start.Pods = target.Revision, min(pods[target.Revision], s.Start.Pods)
		if len(t.revisions) > 0 {
			a = first.Sibling()
		}
		t.add(a, start, false)
	}
}

func (t *tenant) add(a Autoscaler, start Start, fails bool) {
	r := newRevision(t.scenario, a, start, fails, &t.sharing)
	if len(t.revisions) > 0 {
		r.forerunner = t.revisions[len(t.revisions)-1]
	}
	t.revisions = append(t.revisions, r)
}

// deploy makes the Revisions that are due, and has the Route follow.
func (t *tenant) deploy() {
	s := t.scenario
	for ; len(t.deploys) > 0 && t.deploys[0].At <= t.world.now; t.deploys = t.deploys[1:] {
		var names []string
		for _, r := range t.revisions {
			names = append(names, r.name)
		}
		start := Start{Name: s.Service.NextRevision(names), At: max(t.world.now, 1), New: true, Pods: s.Service.InitialScale}
		t.add(t.revisions[len(t.revisions)-1].autoscaler.Sibling(), start, t.deploys[0].Fails)
		t.world.place()
	}
	if t.rollbackAt > 0 && t.rollbackAt <= t.world.now {
		t.rollBack()
	}
	if t.route.follow(t.world.now, t.revisions); t.route.ingress.follow(t.world.now) {
		t.redeal()
	}
	for i, h := range t.held {
		if h.pod != nil && h.pod.deleted() {
			t.resend(i, h.to)
		}
	}
}

// rollBack passes over a Revision that failed, or that was overtaken before it had any traffic.
func (t *tenant) rollBack() {
	t.rollbackAt = 0
	for r := t.revisions[len(t.revisions)-1].forerunner; r != nil; r = r.forerunner {
		if r.served {
			t.route.pin(r.name)
			return
		}
	}
}

// redeal moves the requests of Steps with the traffic.
func (t *tenant) redeal() {
	due := map[*revision]int{}
	for _, r := range t.revisions {
		r.credit = 0
	}
	for range t.held {
		due[t.route.ingress.deal(t.revisions)]++
	}
	var moving []int
	for i, h := range t.held {
		if due[h.to]--; due[h.to] < 0 {
			moving = append(moving, i)
		}
	}
	for _, i := range moving {
		to := t.revisions[slices.IndexFunc(t.revisions, func(r *revision) bool { return due[r] > 0 })]
		due[to]--
		t.resend(i, to)
	}
}

// resend ends a request of a Step, and sends its client's next. Among several
// Revisions, those stand for clients that call again and again.
func (t *tenant) resend(i int, to *revision) {
	t.finish(t.held[i], answered)
	t.held[i] = t.arrive(to, never)
}

// observe shows a Revision's autoscaler the cluster.
func (t *tenant) observe(own *revision) {
	c := Cluster{Route: t.route.current, Revisions: t.described[:0], Unrouted: own.unroutedAt <= t.world.now, Incomplete: !own.progress.complete}
	for _, r := range t.revisions {
		d := r.describe(t.world.now)
		if r == own {
			c.Own = d
		}
		if d.Asked > 0 || d.Terminating > 0 || r.router.inFlight > 0 || c.Route.Sends(r.name) || r.createdAt >= t.world.now {
			c.Revisions = append(c.Revisions, d)
		}
	}
	t.described = c.Revisions
	own.autoscaler.Observe(&c)
}
