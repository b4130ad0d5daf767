package engine

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// tenant is a Revision whose pods take one GPU each, start at once and take ten seconds to leave.
type tenant struct {
	name     string
	settings scaler.Settings
	target   Target
	load     float64
	arrived  float64
	leaveAt  []time.Time
	unrouted bool
	status   Status
	// fresh is set for a Revision that has never been ready.
	fresh bool
}

// team is a namespace with a budget. It fails the test on any write that overspends.
type team struct {
	Cluster
	t      *testing.T
	gpus   int32
	engine *Engine
	pool   *Pool

	mu      sync.Mutex
	tenants []*tenant
}

func newTeam(t *testing.T, gpus int32) *team {
	m := &team{t: t, gpus: gpus, pool: NewPool(func() {})}
	m.engine = New(m, zap.NewNop().Sugar())
	m.engine.SetUnheard(false)
	go m.engine.Run(t.Context())
	return m
}

func (m *team) add(name string, replicas int32, change func(*scaler.Settings)) *tenant {
	n := &tenant{name: name, settings: newAPI(m.t, 0, change).settings, target: Target{Generation: 1, Version: "1", Replicas: replicas}}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tenants = append(m.tenants, n)
	return n
}

func (n *tenant) setLoad(requests float64) { n.arrived, n.load = max(0, requests-n.load), requests }

func (n *tenant) leaving() (pods int32) {
	for _, at := range n.leaveAt {
		if time.Now().Before(at) {
			pods++
		}
	}
	return pods
}

// pass plays the reconcilers and the activator, once a second.
func (m *team) pass(d time.Duration) {
	for range d / time.Second {
		var members []allocate.Member
		for _, n := range m.tenants {
			members = append(members, allocate.Member{Bid: allocate.Bid{Name: n.name, Asked: n.target.Replicas}, Cost: []int64{1}, Live: n.target.Replicas, Terminating: n.leaving()})
		}
		m.pool.Reset([]allocate.Limit{{Name: "gpus", Amount: int64(m.gpus)}}, members)
		for _, n := range m.tenants {
			synctest.Wait()
			o := &Observation{Settings: n.settings, Target: n.target, Pool: m.pool, World: scaler.World{Ready: n.target.Replicas, Unrouted: n.unrouted}}
			if !n.fresh {
				o.Found = scaler.Found{Phase: lifecycle.Active, Initialized: true}
			}
			n.status = m.engine.Sync(Key{Name: n.name}, o)
		}
		// The reports come together, with no view of the cluster in between.
		for _, n := range m.tenants {
			m.engine.Report(Key{Name: n.name}, observe.Report{Source: "activator", Concurrency: n.load, Requests: n.arrived})
			n.arrived = 0
		}
		time.Sleep(time.Second)
		synctest.Wait()
	}
}

func (m *team) want(replicas ...int32) {
	m.t.Helper()
	for i, n := range m.tenants {
		if n.target.Replicas != replicas[i] {
			m.t.Fatalf("%s has %d replicas, want %d: %+v", n.name, n.target.Replicas, replicas[i], n.status)
		}
	}
}

func (m *team) Write(_ context.Context, key Key, c Change) (written Target, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var held int32
	for _, n := range m.tenants {
		if n.name == key.Name {
			for range c.From - c.To {
				n.leaveAt = append(n.leaveAt, time.Now().Add(10*time.Second))
			}
			generation := n.target.Generation + 1
			n.target = Target{Generation: generation, Version: strconv.FormatInt(generation, 10), Replicas: c.To, Record: c.Record}
			written = n.target
		}
		held += n.target.Replicas + n.leaving()
	}
	if c.To > c.From && held > m.gpus {
		m.t.Errorf("%s went from %d to %d, which makes %d of %d", key.Name, c.From, c.To, held, m.gpus)
	}
	return written, nil
}

func (*team) Leads(string) bool                                          { return true }
func (*team) Changed(Key)                                                {}
func (*team) MarkIdlePods(context.Context, Key, int32, *scaler.Settings) {}
func (*team) Scrape(context.Context, Key) observe.Scrape {
	return observe.Scrape{Asked: 1, Answered: 1}
}
func (*team) Probe(context.Context, Key, bool) (time.Duration, bool) { return time.Hour, true }

func TestDemandTakesFromAnothersBufferAndGivesItBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newTeam(t, 8)
		a, b := m.add("a", 6, func(s *scaler.Settings) { s.Policy.Buffer.Pods = 4 }), m.add("b", 0, nil)
		a.setLoad(2)
		m.pass(5 * time.Second) // It is still warming up, as after a restart.
		b.setLoad(5)
		m.pass(3 * time.Second)
		m.want(3, 2)
		m.pass(10 * time.Second)
		m.want(3, 5)
		if v := a.status.Verdict; v.By != "gpus" || !v.BufferShort {
			t.Errorf("a's verdict is %+v", v)
		}
		b.setLoad(0)
		m.pass(5 * time.Minute)
		m.want(6, 0)
	})
}

func TestABudgetIsNamedForAPeakThatItHeldBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newTeam(t, 3)
		a := m.add("a", 0, nil)
		deciding := func() string {
			facts, _ := m.engine.Snapshot(Key{Name: "a"}, "")
			for _, step := range facts.Steps() {
				if step.Decides {
					return step.Text
				}
			}
			return ""
		}
		a.setLoad(8)
		m.pass(70 * time.Second)
		a.setLoad(1)
		m.pass(5 * time.Second)
		m.want(3)
		if text := deciding(); !strings.Contains(text, "budget gpus") {
			t.Errorf("after the peak: %q", text)
		}
		m.pass(5 * time.Minute)
		if facts, _ := m.engine.Snapshot(Key{Name: "a"}, ""); facts.CutBy != "" {
			t.Errorf("once the peak is forgotten, %s is still to blame for %q", facts.CutBy, deciding())
		}
	})
}

func TestSimultaneousBurstsShareABudgetWithoutFlapping(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newTeam(t, 7)
		a, b := m.add("a", 0, nil), m.add("b", 0, nil)
		m.pass(5 * time.Second)
		a.setLoad(50)
		b.setLoad(50)
		m.pass(time.Minute)
		before := [2]Target{a.target, b.target}
		m.pass(10 * time.Minute)
		if before != [2]Target{a.target, b.target} || a.target.Replicas*b.target.Replicas != 3*4 {
			t.Errorf("they went from %v to %v and %v", before, a.target, b.target)
		}
	})
}

func TestPodsCountBeforeTheyAreSeen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newTeam(t, 7)
		a, b := m.add("a", 0, nil), m.add("b", 0, nil)
		m.pass(5 * time.Second)
		// The first takes everything and gives three back, all before the next view of the cluster.
		for _, n := range m.tenants {
			m.engine.Report(Key{Name: n.name}, observe.Report{Source: "activator", Concurrency: 50, Requests: 50})
			synctest.Wait()
		}
		m.want(4, 0)
		a.load, b.load = 50, 50
		m.pass(12 * time.Second)
		m.want(4, 3)
	})
}

func TestARetainedPodGivesWayToARequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newTeam(t, 1)
		m.add("idle", 1, func(s *scaler.Settings) { s.Lifecycle.Retention = time.Hour })
		b := m.add("b", 0, nil)
		m.pass(5 * time.Minute)
		m.want(1, 0)
		b.setLoad(1)
		m.pass(15 * time.Second)
		m.want(0, 1)
	})
}

func TestARolloutCompletesWhereBothFloorsDoNotFit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newTeam(t, 8)
		floor := func(s *scaler.Settings) { s.Policy.Min = 5 }
		old := m.add("old", 5, floor)
		m.pass(2 * time.Minute)
		next := m.add("next", 1, floor)
		next.fresh = true
		m.pass(5 * time.Second)
		if m.want(4, 3); next.status.Initialized {
			t.Error("it is ready before it has its share")
		}
		m.pass(10 * time.Second)
		if m.want(4, 4); !next.status.Initialized {
			t.Error("it is not ready with its share")
		}
		old.unrouted = true
		m.pass(time.Minute)
		m.want(0, 5)
	})
}

func TestANewRevisionBecomesReadyUnderStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newTeam(t, 8)
		n := m.add("next", 0, func(s *scaler.Settings) { s.Policy.Min, s.Policy.Initial, s.Policy.By.Stop = 2, 1, "stop" })
		n.fresh = true
		m.pass(2 * time.Second)
		if m.want(0); !n.status.Initialized || n.status.Phase != lifecycle.Inactive {
			t.Errorf("its status is %+v", n.status)
		}
	})
}
