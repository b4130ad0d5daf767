package main

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/headroom-autoscaler/headroom/test/helpers/offline"
	"github.com/headroom-autoscaler/headroom/test/helpers/traffic"
)

// pod is a concurrency limit, and the load that makes about one such pod's worth.
type pod struct {
	slots int32
	load  float64
}

var (
	sweptPods   = []pod{{1, 1}, {8, 3}, {0, 20}}
	sweptStarts = []time.Duration{3 * time.Second, 30 * time.Second, 3 * time.Minute}
)

// drawn is a trace on a kind of pod, and the figures that each world takes from the seed.
type drawn struct {
	pod
	trace             traffic.Trace
	patience, retries int
	// cores and slowdown are in proportion to the pod's load, and backend to the trace's.
	cores, slowdown, backend float64
}

func draw(random *rand.Rand, kind traffic.Kind, p pod) *drawn {
	d := &drawn{pod: p, patience: 2 + random.IntN(9)}
	d.trace, d.retries = kind.Generate(random, p.load), 1+random.IntN(5)
	d.cores = max(1, p.load*(0.3+random.Float64()))
	d.slowdown = (0.1 + 0.4*random.Float64()) / p.load
	d.backend = max(1, d.trace.Load(traffic.Length)*(1.2+1.8*random.Float64()))
	return d
}

// firstPods is the pods that the first minute needs, at 70% of a pod's slots or cores.
func (d *drawn) firstPods(w *world) int {
	capacity := 100.0
	if d.slots > 0 {
		capacity = float64(d.slots)
	}
	if w.capped {
		capacity = min(capacity, d.cores)
	}
	return int(d.trace.Load(time.Minute)/(0.7*capacity)) + 1
}

// world is a kind of app or of caller.
type world struct {
	name string
	// slows is set if a request may take longer than the trace says. crowds is set if that takes two on one pod.
	slows, crowds bool
	flags         func(*drawn) string
	// capped is set if a pod has only its cores.
	capped bool
}

var (
	// In simpleWorlds every request takes as long as the trace says, and is sent once.
	simpleWorlds = []world{
		{name: "callers who wait", flags: func(*drawn) string { return "--patience 0" }},
		{name: "callers who give up", flags: func(d *drawn) string { return fmt.Sprintf("--patience %d", d.patience) }},
	}
	hardWorlds = []world{
		{name: "callers who retry", flags: func(d *drawn) string {
			return fmt.Sprintf("--patience %d --retries %d", d.patience, d.retries)
		}},
		{name: "few cores", slows: true, crowds: true, capped: true, flags: func(d *drawn) string { return fmt.Sprintf("--cores %.1f", d.cores) }},
		{name: "a batching server", slows: true, crowds: true, flags: func(d *drawn) string {
			return fmt.Sprintf("--slowdown %.1f%%", 100*d.slowdown)
		}},
		{name: "a shared backend", slows: true, flags: func(d *drawn) string { return fmt.Sprintf("--backend-limit %.1f", d.backend) }},
	}
)

// sweepCase is a row in a world.
type sweepCase struct {
	row
	world *world
}

// sweepCases returns a kind's cases for a seed: on each kind of pod, in each of the worlds.
func sweepCases(seed uint64, kind int, worlds []world) []sweepCase {
	var cases []sweepCase
	for p, pod := range sweptPods {
		for s, start := range sweptStarts {
			d := draw(traffic.NewRandom(seed, uint64((kind*len(sweptPods)+p)*len(sweptStarts)+s)), traffic.Kinds[kind], pod) //nolint:gosec // Indexes are small.
			for i := range worlds {
				w := &worlds[i]
				if w.crowds && pod.slots == 1 {
					continue
				}
				flags := w.flags(d)
				cases = append(cases, sweepCase{world: w, row: row{
					name: fmt.Sprintf("%s; seed %d, concurrency %d, start %v, %s", traffic.Kinds[kind].Name, seed, pod.slots, start, flags),
					Case: offline.Case{Trace: d.trace, Slots: pod.slots, StartTime: start, Flags: append(strings.Fields(flags), "--pods", strconv.Itoa(d.firstPods(w)),
						"--warm-up", traffic.WarmUp.String(), "--for", traffic.Length.String())},
				}})
			}
		}
	}
	return cases
}
