package sim

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

func onPods(t rapid.TB, pods int32, scenario Scenario) *Result {
	t.Helper()
	scenario.Start.Pods = pods
	return run(t, scenario, fixed(Order{Replicas: pods}))
}

func TestRequestsSlowEachOther(t *testing.T) {
	for name, c := range map[string]struct {
		app           App
		pods, slots   int32
		durations     []time.Duration
		mean, longest float64
	}{
		"one alone is not slowed":            {App{Cores: 1, Slowdown: 0.5, BackendLimit: 1}, 1, 0, []time.Duration{2 * s}, 2, 2},
		"two fit on two cores":               {App{Cores: 2}, 1, 0, []time.Duration{2 * s, 2 * s}, 2, 2},
		"three share two cores":              {App{Cores: 2}, 1, 0, []time.Duration{2 * s, 2 * s, 2 * s}, 3, 3},
		"the last has the core to itself":    {App{Cores: 1}, 1, 0, []time.Duration{s, 3 * s}, 3, 4},
		"one that waits takes no share":      {App{Cores: 1}, 1, 1, []time.Duration{s, 3 * s}, 2.5, 4},
		"two further requests add a quarter": {App{Slowdown: 0.125}, 1, 0, []time.Duration{4 * s, 4 * s, 4 * s}, 5, 5},
		"cores and a slowdown multiply":      {App{Cores: 1, Slowdown: 0.5}, 1, 0, []time.Duration{s, s}, 3, 3},
		"a second pod has its own core":      {App{Cores: 1}, 2, 0, []time.Duration{s, s}, 1, 1},
		"but not its own backend":            {App{BackendLimit: 1}, 2, 0, []time.Duration{s, s}, 2, 2},
		"a full pod spares the backend":      {App{Cores: 1, BackendLimit: 2}, 1, 0, []time.Duration{s, s, s, s}, 4, 4},
	} {
		t.Run(name, func(t *testing.T) {
			got := onPods(t, c.pods, Scenario{Requests: atOnce(c.durations...), Slots: c.slots, App: c.app})
			expect(t, [2]float64{c.mean, c.longest}, [2]float64{got.Latency.Mean, got.Latency.Max})
		})
	}
}

func TestACallerThatLeavesGivesUpItsShare(t *testing.T) {
	// The second has had 1 s of the core when the first leaves at 4 s, and then has all of it.
	requests := []trace.Request{{Duration: 9 * s}, {Arrival: 2 * s, Duration: 2 * s}}
	got := onPods(t, 1, Scenario{Requests: requests, App: App{Cores: 1}, Limits: Limits{ClientTimeout: 4 * s}})
	expect(t, [2]float64{1, (4 + 3) / 2.0}, [2]float64{float64(got.GaveUp), got.Latency.Mean})
}

// With Poisson arrivals, processor sharing answers in a mean of E[S]/(1-ρ) on one
// core, however S is distributed, and as the M/M/c queue does on several.
func TestTheMeanLatencyIsThatOfQueueingTheory(t *testing.T) {
	const service = 0.01
	exponential, constant := (*rand.Rand).ExpFloat64, func(*rand.Rand) float64 { return 1 }
	for name, c := range map[string]struct {
		app    App
		pods   int32
		length func(*rand.Rand) float64
		// load is the arrival rate times E[S], and want the mean latency over E[S].
		load, want float64
	}{
		"M/M/1-PS at half":      {App{Cores: 1}, 1, exponential, 0.5, 1 / (1 - 0.5)},
		"M/M/1-PS at 70%":       {App{Cores: 1}, 1, exponential, 0.7, 1 / (1 - 0.7)},
		"M/D/1-PS":              {App{Cores: 1}, 1, constant, 0.7, 1 / (1 - 0.7)},
		"M/M/2-PS":              {App{Cores: 2}, 1, exponential, 1.4, 1 / (1 - 0.7*0.7)},
		"a backend is one core": {App{BackendLimit: 1}, 5, exponential, 0.7, 1 / (1 - 0.7)},
		// The requests on the pod are negative binomial, with a mean of load / (1 - load × slowdown).
		"a slowdown": {App{Slowdown: 0.1}, 1, exponential, 5, 1 / (1 - 5*0.1)},
	} {
		random, requests := rand.New(rand.NewPCG(1, 1)), make([]trace.Request, 100_000)
		var at float64
		for i := range requests {
			requests[i] = trace.Request{Arrival: time.Duration(at * 1e9), Duration: time.Duration(c.length(random) * service * 1e9)}
			at += random.ExpFloat64() * service / c.load
		}
		if got := onPods(t, c.pods, Scenario{Requests: requests, App: c.app}).Latency.Mean / service; math.Abs(got/c.want-1) > 0.05 {
			t.Errorf("%s: the mean latency is %.3f times a request's length, want %.3f", name, got, c.want)
		}
	}
}

func drawApp(t *rapid.T) App {
	return App{
		Cores:        rapid.SampledFrom([]float64{0, 1, 1.5, 4}).Draw(t, "cores"),
		Slowdown:     rapid.SampledFrom([]float64{0, 0.12, 1}).Draw(t, "slowdown"),
		BackendLimit: rapid.SampledFrom([]float64{0, 1, 2.5, 6}).Draw(t, "backend"),
	}
}

// naiveLatencies works every request's remainder out anew at each event. Request i runs on pod i % pods.
func naiveLatencies(app App, pods int, requests []trace.Request) []float64 {
	left, latencies := map[int]float64{}, make([]float64, len(requests))
	for now, next := 0.0, 0; next < len(requests) || len(left) > 0; {
		on, speeds, total := make([]float64, pods), make([]float64, pods), 0.0
		for i := range left {
			on[i%pods]++
		}
		for p, n := range on {
			if speeds[p] = 1 / (1 + app.Slowdown*max(n-1, 0)); app.Cores > 0 {
				speeds[p] *= min(1, app.Cores/n)
			}
			total += n * speeds[p]
		}
		backend, step, ending := 1.0, math.Inf(1), -1
		if app.BackendLimit > 0 {
			backend = min(1, app.BackendLimit/total)
		}
		if next < len(requests) {
			step = requests[next].Arrival.Seconds() - now
		}
		for i, work := range left {
			if takes := work / speeds[i%pods] / backend; takes < step {
				step, ending = takes, i
			}
		}
		for i := range left {
			left[i] -= step * speeds[i%pods] * backend
		}
		if now += step; ending >= 0 {
			latencies[ending] = now - requests[ending].Arrival.Seconds()
			delete(left, ending)
		} else {
			left[next] = requests[next].Duration.Seconds()
			next++
		}
	}
	return latencies
}

func TestSharingAgreesWithANaiveModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		app, pods, requests := drawApp(t), rapid.Int32Range(1, 4).Draw(t, "pods"), drawRequests(t)
		want, mean := naiveLatencies(app, int(pods), requests), 0.0
		for _, latency := range want {
			mean += latency / float64(len(want))
		}
		// Pods of so many slots take turns, and nothing waits.
		got := onPods(t, pods, Scenario{Requests: requests, Slots: 1000, App: app}).Latency
		if math.Abs(got.Mean-mean) > 1e-4 || math.Abs(got.Max-slices.Max(want)) > 1e-4 {
			t.Fatalf("got %+v, want a mean of %v and at most %v", got, mean, slices.Max(want))
		}
	})
}

func TestAnAppThatNeverFillsIsOneThatNeverSlows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		slots := rapid.Int32Range(1, 5).Draw(t, "slots")
		scenario := Scenario{Requests: drawRequests(t), Slots: slots, Limits: Limits{Patience: 4 * s}}
		want := onPods(t, 2, scenario)
		scenario.App = App{Cores: float64(slots), BackendLimit: float64(2 * slots)}
		expect(t, want, onPods(t, 2, scenario))
	})
}

func TestEveryCallerIsCountedOnceAndNoneIsServedTooFast(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		counts := rapid.SliceOfN(rapid.Int32Range(1, 6), 1, 9).Draw(t, "counts")
		a := &scripted{order: func(now time.Duration) Order {
			phase := int(now / (7 * s))
			return Order{Replicas: counts[phase%len(counts)], Serve: phase%3 == 1, IdleFirst: phase%2 == 0}
		}}
		limits := Limits{ClientTimeout: time.Duration(rapid.IntRange(0, 9).Draw(t, "timeout")) * s, Retries: rapid.Int32Range(0, 3).Draw(t, "retries")}
		scenario := Scenario{Requests: drawRequests(t), Slots: rapid.Int32Range(0, 5).Draw(t, "slots"), App: drawApp(t), Limits: limits, StartTime: 3 * s}
		got, work := run(t, scenario, a), 0.0
		for _, r := range scenario.Requests {
			work += r.Duration.Seconds()
		}
		retries := int(limits.Retries)
		if got.Requests != len(scenario.Requests) || got.Unserved > 0 || got.Retries < retries*got.GaveUp || got.Retries > retries*got.Requests {
			t.Fatalf("of %d callers: %+v", len(scenario.Requests), got)
		}
		if longest := limits.ClientTimeout.Seconds() * float64(1+retries); longest > 0 && got.Latency.Max > longest {
			t.Fatalf("a caller stays for over %v s: %+v", longest, got)
		}
		onPod := (got.Latency.Mean - got.Wait.Mean) * float64(got.Requests)
		if limit := scenario.App.BackendLimit; got.GaveUp == 0 && (onPod < work-1e-4 || limit > 0 && work > limit*got.Length.Seconds()+1e-4) {
			t.Fatalf("%v s of work took %v s on pods: %+v", work, onPod, got)
		}
	})
}
