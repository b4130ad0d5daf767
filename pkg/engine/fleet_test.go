package engine

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

var firstRequest = observe.Report{Source: "activator", Concurrency: 1, Requests: 1}

// fleet is an Engine with many Revisions, on an API server that takes every write in its turn.
type fleet struct {
	*Engine
	dryRun
	limit *rate.Limiter
	// written, if set, is told of each change of count.
	written func(Key, Change)
}

func newFleet(tb testing.TB, writesPerSecond rate.Limit, written func(Key, Change)) *fleet {
	f := &fleet{limit: rate.NewLimiter(writesPerSecond, 1), written: written}
	f.readers = Readers{
		Leads: func(string) bool { return true }, Changed: func(Key) {},
		Scrape: func(context.Context, Key) observe.Scrape { return observe.Scrape{Asked: 1, Answered: 1} },
	}
	f.Engine = New(f, zap.NewNop().Sugar())
	f.SetUnheard(false)
	var running sync.WaitGroup
	running.Go(func() { f.Run(tb.Context()) })
	tb.Cleanup(running.Wait)
	return f
}

func (f *fleet) Write(ctx context.Context, key Key, c Change) (Target, error) {
	if err := f.limit.Wait(ctx); err != nil {
		return Target{}, err
	}
	if f.written != nil && c.From != c.To {
		f.written(key, c)
	}
	return f.dryRun.Write(ctx, key, c)
}

func member(i int) Key {
	return Key{Namespace: fmt.Sprint("team-", i/20), Name: fmt.Sprint("service-", i)}
}

// put adds a Revision that has some ready pods, or changes its settings.
func (f *fleet) put(i int, pods int32, change func(*Observation)) {
	o := Observation{
		UID: types.UID(fmt.Sprint(i)), Target: Target{Replicas: pods},
		World: scaler.World{Ready: pods}, Found: scaler.Found{Phase: lifecycle.Active, Initialized: true},
		Settings: newAPI(nil, 0, nil).settings,
	}
	if pods == 0 {
		o.Found.Phase = lifecycle.Inactive
	}
	if change != nil {
		change(&o)
	}
	f.Sync(member(i), &o)
}

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // The first leaves what is in pools.
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestChurnLeavesNothingBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The queues' spare capacity may still point at one batch, so a batch is small beside the whole.
		const batch, batches = 50, 200
		var writes atomic.Int32
		f, pool := newFleet(t, rate.Inf, func(Key, Change) { writes.Add(1) }), NewPool(func() {})
		churn := func(n int) {
			for i := n * batch; i < (n+1)*batch; i++ {
				f.put(i, 1, func(o *Observation) { o.Pool = pool })
				f.Report(member(i), observe.Report{Source: "activator", Concurrency: 3, Requests: 3})
			}
			time.Sleep(2 * tickEvery)
			for i := n * batch; i < (n+1)*batch; i++ {
				f.Forget(member(i))
			}
			time.Sleep(2 * tickEvery)
			synctest.Wait()
		}
		// The journal grows to a fixed size.
		f.journal.entries = make([]entry, 0, journalSize)
		churn(0)
		memory, goroutines := liveBytes(), runtime.NumGoroutine()
		for n := range batches {
			churn(n + 1)
		}
		if got := writes.Load(); got != batch*(batches+1) {
			t.Fatalf("%d Revisions were scaled, want %d", got, batch*(batches+1))
		}
		// Keeping even a key for each would take more.
		if each := (liveBytes() - memory) / (batch * batches); each > 32 {
			t.Errorf("each Revision left %d bytes behind", each)
		}
		if got := runtime.NumGoroutine(); got > goroutines || len(f.revisions) != 0 || len(pool.wake) != 0 {
			t.Errorf("%d goroutines became %d; %d Revisions are known, and %d in the pool", goroutines, got, len(f.revisions), len(pool.wake))
		}
	})
}

func TestUnderThrottlingGrowthGoesFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const shrinking, growing, perSecond = 1000, 40, 10
		var grown, shrunk atomic.Int32
		f := newFleet(t, perSecond, func(_ Key, c Change) {
			map[bool]*atomic.Int32{true: &grown, false: &shrunk}[c.To > c.From].Add(1)
		})
		for i := range shrinking {
			f.put(i, 5, func(o *Observation) { o.Settings.Policy.Max = 1 })
		}
		for i := range growing {
			f.put(shrinking+i, int32(i%2), nil)
		}
		time.Sleep(3 * time.Second)
		synctest.Wait()

		before := shrunk.Load()
		for seconds := 0; grown.Load() < growing; seconds++ {
			if seconds > 2*growing/perSecond {
				t.Fatalf("after %d s only %d of %d have grown, and %d have shrunk meanwhile", seconds, grown.Load(), growing, shrunk.Load()-before)
			}
			for i := range growing {
				f.Report(member(shrinking+i), observe.Report{Source: "activator", Concurrency: float64(1 + i%2)})
			}
			time.Sleep(time.Second)
		}
		time.Sleep(2 * shrinking / perSecond * time.Second)
		if got := shrunk.Load(); got < shrinking {
			t.Errorf("only %d of %d shrank in the end", got, shrinking)
		}
	})
}

func TestAStatusFollowsTheGrowthThatItTellsOf(t *testing.T) {
	for name, c := range map[string]struct {
		limit rate.Limit
		want  []string
	}{
		"written": {rate.Inf, []string{"count", "status"}},
		"refused": {1e-3, []string{"status"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			var got []string
			f := newFleet(t, c.limit, func(Key, Change) { got = append(got, "count") })
			f.limit.Allow()
			f.put(0, 0, nil)
			f.readers.Changed = func(Key) { got = append(got, "status") }
			f.Report(member(0), firstRequest)
			synctest.Wait()
			if !slices.Equal(got, c.want) {
				t.Errorf("%s: got %v, want %v", name, got, c.want)
			}
		})
	}
}

func TestAThousandFloorsThatOpenTogetherAreAllWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size, perSecond = 1000, 200
		var raised atomic.Int32
		f := newFleet(t, perSecond, func(_ Key, c Change) {
			if c.From == 0 && c.To == 2 {
				raised.Add(1)
			}
		})
		for i := range size {
			f.put(i, 0, nil)
		}
		time.Sleep(time.Minute)
		for i := range size {
			f.put(i, 0, func(o *Observation) { o.Settings.Policy.Min = 2 })
		}
		time.Sleep(size / perSecond * time.Second)
		synctest.Wait()
		if got := raised.Load(); got != size {
			t.Errorf("%d of %d were raised", got, size)
		}
	})
}
