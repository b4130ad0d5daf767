package sim

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

const s = time.Second

// scripted is an Autoscaler that follows a plan, and keeps what it hears.
type scripted struct {
	order     func(now time.Duration) Order
	reports   []observe.Report
	direct    []float64
	startTime time.Duration
}

func fixed(o Order) *scripted { return &scripted{order: func(time.Duration) Order { return o }} }

func (a *scripted) Sibling() Autoscaler                      { return a }
func (a *scripted) Observe(*Cluster)                         {}
func (a *scripted) Begin(Start)                              {}
func (a *scripted) Report(_ time.Duration, r observe.Report) { a.reports = append(a.reports, r) }
func (a *scripted) Step(now time.Duration, _ int32, startTime time.Duration) Order {
	a.startTime = startTime
	return a.order(now)
}

func (a *scripted) Scraped(_ time.Duration, round observe.Scrape) {
	a.direct = append(a.direct, round.Concurrency)
}

func run(t rapid.TB, scenario Scenario, a Autoscaler) *Result {
	t.Helper()
	result, err := Run(context.Background(), &scenario, a)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func expect[T any](t rapid.TB, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-6), cmpopts.IgnoreFields(Result{}, "Timeline")); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func atOnce(durations ...time.Duration) (requests []trace.Request) {
	for _, d := range durations {
		requests = append(requests, trace.Request{Duration: d})
	}
	return requests
}

func TestRequestsWaitForAPodAndThenForEachOther(t *testing.T) {
	got := run(t, Scenario{Requests: atOnce(2*s, 2*s, 2*s), Slots: 1, StartTime: 10 * s}, fixed(Order{Replicas: 1}))
	expect(t, &Result{
		Length: 16 * s, PodSeconds: 16, PodStarts: 1, ColdStarts: 1, MostPods: 1, Requests: 3,
		Wait: Times{Mean: 12, P95: 14, P99: 14, Max: 14}, Latency: Times{Mean: 14, P95: 16, P99: 16, Max: 16},
	}, got)
}

func TestTheActivatorAnnouncesAFirstRequestAndSubtractsIt(t *testing.T) {
	a := fixed(Order{Replicas: 1})
	run(t, Scenario{Steps: []Step{{0, 1}, {2 * s, 0}, {5 * s, 3}}, For: 7 * s}, a)
	var got [][2]float64
	for _, r := range a.reports {
		got = append(got, [2]float64{r.Concurrency, r.Requests})
	}
	expect(t, [][2]float64{{1, 1}, {0, 0}, {1, 0}, {0, 0}, {1, 1}, {2, 2}, {3, 0}}, got)
}

func TestInServeModeOnlyScrapesSeeTheLoad(t *testing.T) {
	a := fixed(Order{Replicas: 1, Serve: true})
	got := run(t, Scenario{Steps: []Step{{0, 3}}, For: 3 * s, Slots: 1, Start: Start{Pods: 1}}, a)
	expect(t, []float64{0, 3, 3}, a.direct)
	expect(t, [2]int{0, 2}, [2]int{len(a.reports), got.Unserved})
}

func TestADeletedPodCostsUntilItIsGone(t *testing.T) {
	// A pod that starts at 0 s serves a short request; a younger one, from 20 s, a long one.
	scenario := Scenario{
		Requests: []trace.Request{{Duration: 30 * s}, {Arrival: 25 * s, Duration: 75 * s}},
		For:      200 * s, Slots: 1, StopTime: 5 * s,
	}
	for idleFirst, want := range map[bool]float64{true: 45 + 180, false: 200 + 80} {
		a := &scripted{order: func(now time.Duration) Order {
			if now >= 20*s && now < 40*s {
				return Order{Replicas: 2}
			}
			return Order{Replicas: 1, IdleFirst: idleFirst}
		}}
		expect(t, want, run(t, scenario, a).PodSeconds)
	}
}

func TestARunWithNoPodEndsAndSaysSo(t *testing.T) {
	got := run(t, Scenario{Requests: atOnce(s)}, fixed(Order{}))
	expect(t, [2]float64{1, 3601}, [2]float64{float64(got.Unserved), got.Wait.Mean})
}

func TestFromLeavesOutTheBeginning(t *testing.T) {
	requests := []trace.Request{{Duration: s}, {Arrival: 20 * s, Duration: 4 * s}, {Arrival: 21 * s, Duration: s}}
	got := run(t, Scenario{Requests: requests, From: 20 * s, For: 30 * s, Slots: 1, StartTime: 10 * s}, fixed(Order{Replicas: 1}))
	expect(t, &Result{
		Length: 10 * s, PodSeconds: 10, MostPods: 1, Requests: 2,
		Wait: Times{Mean: 1.5, P95: 3, P99: 3, Max: 3}, Latency: Times{Mean: 4, P95: 4, P99: 4, Max: 4},
	}, got)
}

func TestRunStops(t *testing.T) {
	if _, err := Run(t.Context(), &Scenario{For: s}, fixed(Order{Replicas: math.MaxInt32})); err == nil {
		t.Error("two billion pods gave no error")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Run(ctx, &Scenario{For: s}, fixed(Order{})); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run gave %v", err)
	}
}

func drawRequests(t *rapid.T) []trace.Request {
	var requests []trace.Request
	var at time.Duration
	for range rapid.IntRange(1, 120).Draw(t, "requests") {
		requests = append(requests, trace.Request{Arrival: at, Duration: time.Duration(rapid.IntRange(0, 5000).Draw(t, "duration")) * time.Millisecond})
		at += time.Duration(rapid.IntRange(0, 1500).Draw(t, "gap")) * time.Millisecond
	}
	return requests
}

func TestAFixedFleetIsATextbookQueue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pods, slots := rapid.Int32Range(1, 4).Draw(t, "pods"), rapid.Int32Range(1, 5).Draw(t, "slots")
		requests := drawRequests(t)
		freeAt, waits := make([]time.Duration, pods*slots), []time.Duration{}
		for _, r := range requests {
			slices.Sort(freeAt)
			begins := max(r.Arrival, freeAt[0])
			freeAt[0], waits = begins+r.Duration, append(waits, begins-r.Arrival)
		}
		got := run(t, Scenario{Requests: requests, Slots: slots, Start: Start{Pods: pods}}, fixed(Order{Replicas: pods}))
		expect(t, summarize(waits, len(waits)), got.Wait)
	})
}

func TestNoRequestIsLostAndCostMatchesTheTimeline(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		counts := rapid.SliceOfN(rapid.Int32Range(1, 6), 1, 9).Draw(t, "counts")
		a := &scripted{order: func(now time.Duration) Order {
			phase := int(now / (7 * s))
			return Order{Replicas: counts[phase%len(counts)], Serve: phase%3 == 1, IdleFirst: phase%2 == 0}
		}}
		requests := drawRequests(t)
		for i := range requests {
			requests[i] = trace.Request{Arrival: requests[i].Arrival.Truncate(s), Duration: requests[i].Duration.Truncate(s)}
		}
		got := run(t, Scenario{Requests: requests, Slots: rapid.Int32Range(0, 5).Draw(t, "slots"), StartTime: 3 * s, StopTime: 2 * s, Timeline: true}, a)
		var podSeconds, waitSeconds float64
		for second, row := range got.Timeline.All() {
			if second < got.Timeline.Len()-1 {
				podSeconds, waitSeconds = podSeconds+float64(row.Pods), waitSeconds+float64(row.Waiting)
			}
		}
		expect(t, [4]float64{float64(len(requests)), 0, podSeconds, waitSeconds},
			[4]float64{float64(got.Requests), float64(got.Unserved), got.PodSeconds, got.Wait.Mean * float64(got.Requests)})
	})
}
