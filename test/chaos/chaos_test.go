//go:build e2e

// Package chaos breaks Headroom's parts under load, records what happens, and checks the record. See README.md.
package chaos

import (
	"context"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/test/chaos/history"
	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

var (
	seed     = flag.Uint64("chaos.seed", 1, "seed of the load and the faults")
	duration = flag.Duration("chaos.duration", 10*time.Minute, "how long faults keep coming")
	quiet    = flag.Duration("chaos.quiet", 45*time.Second, "how long there must be no write at the end")
	only     = flag.String("chaos.faults", "", "regular expression that picks the faults by name")
	own      = flag.Bool("chaos.own", false, "break only Headroom's own parts, and excuse nothing")
	output   = flag.String("chaos.history", "", "file to save the history in")
)

// settleLimit is how long writes may go on after the calm.
const settleLimit = 2 * time.Minute

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

// run is one chaos run. Its goroutines never end the test: the API server may be away at any time.
type run struct {
	*rig.Rig
	began  time.Time
	chosen *regexp.Regexp

	mu      sync.Mutex
	history history.History
	// leader and pods are the last that was seen of Headroom's and Serving's own; pods is by the label "app".
	leader string
	pods   map[string]map[string]bool
}

func (r *run) now() time.Duration { return time.Since(r.began) }

func (r *run) record(change func(*history.History)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.history)
}

// sleep reports whether there is time for more, after a pause that never runs past the end of the faults.
func (r *run) sleep(d time.Duration) bool { return r.sleepWithin(d, *duration) }

func (r *run) sleepWithin(d, end time.Duration) bool {
	time.Sleep(min(d, end-r.now()))
	return r.now() < end
}

// dice is one stream of a seed's choices. Each goroutine has its own, so that their order changes none.
type dice struct{ *rand.Rand }

func newDice(stream int) dice { return dice{rand.New(rand.NewPCG(*seed, uint64(stream)))} }

func (d dice) seconds(low, high float64) time.Duration {
	return time.Duration((low + d.Float64()*(high-low)) * float64(time.Second))
}

func TestChaos(t *testing.T) {
	r := &run{Rig: rig.NewSerial(t), history: history.History{Seed: *seed, Own: *own, Quiet: *quiet}, pods: map[string]map[string]bool{}}
	r.RequireLocal()
	var err error
	r.chosen, err = regexp.Compile(*only)
	r.Must(err)
	t.Cleanup(func() { r.Scale(rig.ServingNamespace, activators, 1) })
	services := r.createServices()
	r.WaitLeader()
	r.began = time.Now()
	watching, stopWatching := context.WithCancel(r.Ctx)
	defer stopWatching()
	r.watch(watching)

	var disturbing sync.WaitGroup
	loads := make([]*callers, len(services))
	for i, svc := range services {
		loads[i] = &callers{run: r, service: svc, index: i}
		disturbing.Go(func() { workloads[i].shape(loads[i], newDice(i)) })
	}
	// The controllers' gaps outlast a takeover: with no leader, nothing could break a rule.
	disturbing.Go(func() { r.deal(controlFaults, newDice(100), min(30, duration.Seconds()/3), *duration) })
	disturbing.Go(func() { r.deal(pathFaults, newDice(101), min(24, duration.Seconds()/6), *duration) })
	disturbing.Go(func() { r.deal(webhookFaults, newDice(105), min(60, duration.Seconds()/3), *duration) })
	disturbing.Go(r.dealServingFaults)
	disturbing.Go(func() { r.deal(deploys, newDice(104), 90, *duration) })
	disturbing.Wait()

	for i, w := range workloads {
		if w.crowd > 0 {
			loads[i].set(w.crowd)
		}
	}
	r.record(func(h *history.History) { h.Calm = r.now() })
	r.awaitQuiet()
	stopWatching()
	for _, load := range loads {
		load.set(0)
	}
	for _, load := range loads {
		load.running.Wait()
	}
	r.record(r.judge)
	r.WaitLeader()
}

// awaitQuiet records until the counts are at rest and nothing has been written for long enough, or it is too late.
func (r *run) awaitQuiet() {
	for done := false; !done; {
		time.Sleep(250 * time.Millisecond)
		r.record(func(h *history.History) {
			h.End = r.now()
			done = h.Settled() || h.End > h.Calm+settleLimit+h.Quiet
		})
	}
}

func (r *run) judge(h *history.History) {
	r.T.Log(h.Summary())
	for _, violation := range history.Check(h) {
		r.T.Error(violation)
	}
	if *output != "" {
		text, err := json.MarshalIndent(h, "", " ")
		r.Must(err)
		r.Must(os.WriteFile(*output, text, 0o600))
		r.T.Logf("the history is in %s, and began at %s", *output, r.began.UTC().Format("15:04:05.0"))
	}
}
