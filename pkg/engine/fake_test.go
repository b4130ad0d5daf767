package engine

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

var shop = Key{Namespace: "team", Name: "shop-00001"}

// fate is what the fake API server does with a write.
type fate int

const (
	accepted fate = iota
	refused
	// landsUnanswered applies the write and returns a time-out.
	landsUnanswered
	// overtaken loses the race to a change of the Deployment's status.
	overtaken
)

type write struct {
	at       time.Duration
	replicas int32
}

// replaced is a Deployment as it was until some time.
type replaced struct {
	Target
	until time.Time
}

// fakeAPI holds one Deployment, whose pods are ready as soon as they are asked for.
type fakeAPI struct {
	t     *testing.T
	began time.Time

	mu       sync.Mutex
	uid      types.UID
	settings scaler.Settings
	good     map[string]string
	target   Target
	writes   []write
	// fates are used up one for each write; away refuses everything.
	fates   []fate
	away    bool
	marked  []int32
	scrapes int
	// tries counts the writes that were sent.
	tries int
	// lag is how far the processes' caches are behind, and past what they may still show.
	lag  time.Duration
	past []replaced
	// serve is the ServerlessService's mode, and round the answer to every scrape.
	serve bool
	round observe.Scrape
	// probes, if set, has the answer to each probe.
	probes chan bool
	// load is the requests at the activator, and arrived those not reported yet.
	load, arrived float64
}

func newAPI(t *testing.T, replicas int32, change func(*scaler.Settings)) *fakeAPI {
	a := &fakeAPI{
		t: t, began: time.Now(), uid: "first", lag: 300 * time.Millisecond, round: observe.Scrape{Asked: 1, Answered: 1},
		target: Target{UID: "deployment", Generation: 1, Version: "1", Replicas: replicas},
		settings: scaler.Settings{
			Sizing:    demand.Sizing{Capacity: 1, Target: 1, Slots: 1, Window: time.Minute},
			Lifecycle: lifecycle.Config{Grace: 30 * time.Second, ProgressDeadline: 10 * time.Minute, BurstCapacity: 211, ActivatorCapacity: 100},
		},
	}
	if change != nil {
		change(&a.settings)
	}
	return a
}

func (a *fakeAPI) with(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
}

func (a *fakeAPI) setLoad(requests float64) {
	a.with(func() { a.arrived, a.load = a.arrived+max(0, requests-a.load), requests })
}

// touch changes the Deployment, as its own controller or another writer would.
func (a *fakeAPI) touch(change func(*Target)) {
	before := a.target
	a.past = append(a.past, replaced{before, time.Now()})
	change(&a.target)
	if a.target != before {
		a.target.Generation++
	}
	version, _ := strconv.Atoi(a.target.Version)
	a.target.Version = strconv.Itoa(version + 1)
}

// cached is the Deployment as an informer shows it.
func (a *fakeAPI) cached() Target {
	for _, old := range a.past {
		if old.UID == a.target.UID && time.Since(old.until) < a.lag {
			return old.Target
		}
	}
	return a.target
}

func (a *fakeAPI) wantReplicas(want int32) {
	a.t.Helper()
	synctest.Wait()
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.target.Replicas != want {
		a.t.Fatalf("at %v: %d replicas, want %d; writes: %v", time.Since(a.began), a.target.Replicas, want, a.writes)
	}
}

// process is one controller: an Engine, with the reconciler's part played by sync.
type process struct {
	*Engine
	api  *fakeAPI
	kill context.CancelFunc
	// leads, and staleCache for a process whose watch shows nothing new, are guarded by api.mu.
	leads, staleCache bool
}

func (a *fakeAPI) start(leads bool) *process {
	ctx, cancel := context.WithCancel(a.t.Context())
	a.with(func() { a.past = nil }) // A new process lists.
	p := &process{api: a, leads: leads}
	p.Engine = New(p, zap.NewNop().Sugar())
	p.kill = func() {
		cancel()
		synctest.Wait()
	}
	p.SetUnheard(false)
	go p.Run(ctx)
	p.sync()
	return p
}

func (p *process) sync() Status {
	a := p.api
	a.mu.Lock()
	target := a.cached()
	o := Observation{
		UID: a.uid, Settings: a.settings, Good: a.good, Target: target, Service: shopService,
		World: scaler.World{Ready: target.Replicas}, Found: scaler.Found{Phase: lifecycle.Active, Initialized: true, Serve: a.serve},
	}
	if target.Replicas == 0 {
		o.Found.Phase = lifecycle.Inactive
	}
	a.mu.Unlock()
	return p.Sync(shop, &o)
}

// pass lets time pass, with a report each second while there is load.
func (a *fakeAPI) pass(d time.Duration, processes ...*process) {
	for end := time.Now().Add(d); time.Now().Before(end); {
		time.Sleep(time.Second)
		a.mu.Lock()
		report, away := observe.Report{Source: "activator", Concurrency: a.load, Requests: a.arrived}, a.away
		a.arrived = 0
		a.mu.Unlock()
		for _, p := range processes {
			p.Report(shop, report)
			synctest.Wait()
			if !away && !p.staleCache {
				p.sync()
			}
		}
		synctest.Wait()
	}
}

func (p *process) Leads(string) (leads bool) {
	p.api.with(func() { leads = p.leads })
	return leads
}

func (*process) Changed(Key) {}

func (p *process) Read(context.Context, Key) (t Target, err error) {
	p.api.with(func() { t = p.api.target })
	return t, nil
}

func (p *process) Write(_ context.Context, _ Key, c Change) (Target, error) {
	a := p.api
	a.mu.Lock()
	defer a.mu.Unlock()
	next := accepted
	if len(a.fates) > 0 {
		next, a.fates = a.fates[0], a.fates[1:]
	}
	if a.tries++; next == overtaken {
		a.touch(func(*Target) {})
	}
	switch {
	case a.away:
		return Target{}, errors.New("connection refused")
	case next == refused:
		return Target{}, &Refusal{"denied"}
	case c.Version != a.target.Version:
		return Target{}, ErrConflict
	}
	a.touch(func(t *Target) { t.Replicas, t.Record = c.To, c.Record })
	a.writes = append(a.writes, write{time.Since(a.began), c.To})
	if next == landsUnanswered {
		return Target{}, context.DeadlineExceeded
	}
	return a.target, nil
}

func (p *process) MarkIdlePods(_ context.Context, _ Key, keep int32, _ *scaler.Settings) {
	p.api.with(func() { p.api.marked = append(p.api.marked, keep) })
}

func (p *process) Scrape(context.Context, Key) (round observe.Scrape) {
	p.api.with(func() { p.api.scrapes, round = p.api.scrapes+1, p.api.round })
	return round
}

func (*process) Measure(context.Context, Key, observe.Poll) []observe.Usage { return nil }

func (p *process) Probe(ctx context.Context, _ Key, _ bool) (time.Duration, bool) {
	if p.api.probes == nil {
		return time.Hour, true
	}
	select {
	case ok := <-p.api.probes:
		return time.Hour, ok
	case <-ctx.Done():
		return 0, false
	}
}
