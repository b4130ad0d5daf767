package tune

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/goal"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

// setUp returns a Service of four slots, and one-second requests that come in a burst each minute.
func setUp(length time.Duration, annotations map[string]string) (Service, *sim.Scenario) {
	scenario := &sim.Scenario{Slots: 4, StartTime: 3 * time.Second, StopTime: sim.DefaultStopTime}
	random := rand.New(rand.NewPCG(3, 0))
	exponential := func(mean time.Duration) time.Duration { return time.Duration(random.ExpFloat64() * float64(mean)) }
	for at := time.Duration(0); at < length; {
		scenario.Requests = append(scenario.Requests, trace.Request{Arrival: at, Duration: exponential(time.Second)})
		if at%time.Minute < 50*time.Second {
			at += exponential(time.Second)
		} else {
			at += exponential(time.Second / 25)
		}
	}
	return Service{PA: annotation.NewPodAutoscaler(annotations, 4), Cluster: annotation.DefaultCluster()}, scenario
}

func simulate(tb testing.TB, service Service, class Class, scenario *sim.Scenario) *sim.Result {
	tb.Helper()
	result, err := sim.Run(tb.Context(), scenario, service.Autoscaler(class))
	if err != nil {
		tb.Fatal(err)
	}
	return result
}

func answer(t *testing.T, job Job) *Answer {
	t.Helper()
	job.Runs, job.Progress = 100, func(int, int) {}
	a, err := Run(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestTheWinnerIsTheCheapestThatMeetsTheGoalAndRepeats(t *testing.T) {
	service, scenario := setUp(10*time.Minute, map[string]string{annotation.Prefix + "minScale": "50"})
	job := Job{Service: service, Scenario: scenario, Goal: goalOf(t, "p95=1s"), HoldOut: 0.3}
	a := answer(t, job)
	tuned, _, _ := split(scenario, job.HoldOut)
	for class, o := range map[Class]Outcome{Headroom: a.Headroom, KPA: a.KPA} {
		again := simulate(t, service.with(o.Best.Settings), class, tuned)
		if again.PodSeconds != o.Best.Result.PodSeconds || again.Wait.P95 > 1 || again.MeanPods() > 25 {
			t.Errorf("%s: %v gives %+v, and the search said %+v", class, o.Best.Settings, again, o.Best.Result)
		}
		if got := o.Best.Result.Requests + o.Best.HeldOut.Requests; got != len(scenario.Requests) || o.Best.HeldOut.Requests < got/4 {
			t.Errorf("%s: %d requests tuned on and %d held out, of %d", class, o.Best.Result.Requests, o.Best.HeldOut.Requests, len(scenario.Requests))
		}
		for i, c := range o.Frontier[1:] {
			if before := o.Frontier[i]; c.Result.PodSeconds < before.Result.PodSeconds || c.Result.Wait.P95 >= before.Result.Wait.P95 {
				t.Errorf("%s: %+v follows %+v on the frontier", class, c.Result, before.Result)
			} else if c == o.Best && job.Goal.MetBy(before.Result) {
				t.Errorf("%s: %+v is cheaper than the winner", class, before.Result)
			}
		}
	}

	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if diff := cmp.Diff(a.Headroom.Best.Settings, answer(t, job).Headroom.Best.Settings); diff != "" {
		t.Errorf("one core finds another winner:\n%s", diff)
	}
}

func TestEveryValueThatIsTriedIsValid(t *testing.T) {
	service, scenario := setUp(10*time.Minute, map[string]string{annotation.Prefix + "max-scale": "9"})
	for _, a := range append(axes(Headroom, service, scenario), axes(KPA, service, scenario)...) {
		for _, value := range a.values {
			s := service.with([]Setting{{a.key, value}})
			if errs := annotation.Resolve(s.PA, s.Cluster, nil).Errors; len(errs) > 0 {
				t.Error(errs)
			}
			if n, _ := strconv.Atoi(value); a.key == "min-scale" && n > 9 {
				t.Errorf("min-scale %d is above max-scale", n)
			}
		}
	}
}

func TestParseGoal(t *testing.T) {
	const ms = time.Millisecond
	for text, want := range map[string]goal.Goal{
		"p95=1s": {Percentile: 95, Limit: time.Second}, "P99 <= 250 ms": {Percentile: 99, Limit: 250 * ms}, "mean<0.5": {Limit: 500 * ms},
		"p95:1m30s": {Percentile: 95, Limit: 90 * time.Second}, "p95=2 min": {Percentile: 95, Limit: 2 * time.Minute},
		"latency:mean=300ms": {Limit: 300 * ms, Latency: true}, " Latency : p95:1s": {Percentile: 95, Limit: time.Second, Latency: true},
		"latency:": {}, "latency:300ms": {}, "": {}, "p50=1s": {}, "p95": {}, "p95=-1s": {}, "p95=soon": {}, "p95=1 0": {},
	} {
		if got, err := ParseGoal(text); got.Goal != want || (err == nil) != want.IsSet() {
			t.Errorf("ParseGoal(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
}

// BenchmarkSimulate shows the time for each request as a trace grows tenfold.
func BenchmarkSimulate(b *testing.B) {
	for _, length := range []time.Duration{5 * time.Hour, 50 * time.Hour} {
		service, scenario := setUp(length, nil)
		for name, class := range map[string]Class{"headroom": Headroom, "kpa": KPA} {
			b.Run(name+"/"+strconv.Itoa(len(scenario.Requests)), func(b *testing.B) {
				for b.Loop() {
					simulate(b, service, class, scenario)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(scenario.Requests)), "ns/request")
			})
		}
	}
}

func TestPrewarmIsTriedOnlyWhereTheTraceHasAPattern(t *testing.T) {
	service, busy := setUp(5*time.Minute, nil)
	timer := &sim.Scenario{Slots: 4, StartTime: 15 * time.Second, StopTime: sim.DefaultStopTime}
	for n := range 20 {
		timer.Requests = append(timer.Requests, trace.Request{Arrival: time.Duration(n) * 15 * time.Minute, Duration: time.Second})
	}
	for scenario, want := range map[*sim.Scenario]bool{timer: true, busy: false} {
		best := answer(t, Job{Service: service, Scenario: scenario, Goal: goalOf(t, "mean=3s")}).Headroom.Best
		if slices.Contains(best.Settings, Setting{"prewarm", "true"}) != want {
			t.Errorf("it recommends %v", best.Settings)
		}
	}
}

func goalOf(t *testing.T, text string) Goal {
	t.Helper()
	g, err := ParseGoal(text)
	if err != nil {
		t.Fatal(err)
	}
	return g
}
