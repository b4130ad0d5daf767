package sim

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

// plan asks for each count for a period, and then keeps the last.
func plan(period time.Duration, counts ...int32) *scripted {
	return &scripted{order: func(now time.Duration) Order { return Order{Replicas: counts[min(int(now/period), len(counts)-1)]} }}
}

// readyBy is the ready pods at some seconds, which come in order.
func readyBy(r *Result, seconds ...int) (ready []int32) {
	for second, row := range r.Timeline.All() {
		if len(ready) < len(seconds) && second == seconds[len(ready)] {
			ready = append(ready, row.Ready)
		}
	}
	return ready
}

func TestAPodWithNoPlaceGetsANode(t *testing.T) {
	for name, c := range map[string]struct {
		// counts last 100 s each. There is room for 2, a node takes 150 s, and a pod 10 s.
		counts  []int32
		seconds []int
		ready   []int32
	}{
		"after the node time":        {[]int32{5}, []int{10, 159, 160}, []int32{2, 2, 5}},
		"each pod after its own":     {[]int32{3, 5}, []int{160, 259, 260}, []int32{3, 3, 5}},
		"the newest is withdrawn":    {[]int32{2, 3, 3}, []int{259, 260}, []int32{2, 3}},
		"a withdrawn pod gets none":  {[]int32{5, 2, 5}, []int{359, 360}, []int32{2, 5}},
		"an empty node is used":      {[]int32{5, 5, 2, 2, 5}, []int{409, 410}, []int32{2, 5}},
		"and gone after ten minutes": {[]int32{5, 5, 2, 2, 2, 2, 2, 2, 2, 5}, []int{1059, 1060}, []int32{2, 5}},
	} {
		t.Run(name, func(t *testing.T) {
			scenario := Scenario{For: 1100 * s, StartTime: 10 * s, Service: Service{Room: 2, NodeTime: 150 * s}, Timeline: true}
			expect(t, c.ready, readyBy(run(t, scenario, plan(100*s, c.counts...)), c.seconds...))
		})
	}
}

func TestTheStartTimeIsLearnedWithTheWaitForANode(t *testing.T) {
	for name, c := range map[string]struct {
		start  Start
		counts []int32
		want   time.Duration
	}{
		"a running Revision knows it":    {Start{}, []int32{0}, 10 * s},
		"a new one does not":             {Start{New: true}, []int32{0}, 0},
		"until its first pod":            {Start{New: true}, []int32{1}, 10 * s},
		"one wait for a node is let off": {Start{Pods: 1}, []int32{2}, 10 * s},
		"a second is not":                {Start{Pods: 1}, []int32{2, 3}, 70 * s},
	} {
		a := plan(100*s, c.counts...)
		if run(t, Scenario{For: 200 * s, StartTime: 10 * s, Start: c.start, Service: Service{Room: 1, NodeTime: 60 * s}}, a); a.startTime != c.want {
			t.Errorf("%s: it is %v, want %v", name, a.startTime, c.want)
		}
	}
}

func TestTheSlowestOfSpreadStartsIsLearned(t *testing.T) {
	a := fixed(Order{Replicas: 50})
	if run(t, Scenario{For: 60 * s, StartTime: 30 * s, StartSpread: 10 * s}, a); a.startTime < 38*s || a.startTime > 40*s {
		t.Errorf("it is %v", a.startTime)
	}
}

func together(t *rapid.T, entrants ...Entrant) *Result {
	result, err := RunTogether(t.Context(), entrants)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func drawPlan(t *rapid.T) []int32 {
	return rapid.SliceOfN(rapid.Int32Range(1, 6), 1, 9).Draw(t, "counts")
}

func TestServicesThatShareNothingRunAsEachDoesAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var entrants []Entrant
		var alone []*Result
		var podSeconds, latency float64
		for range rapid.IntRange(2, 3).Draw(t, "services") {
			counts := drawPlan(t)
			scenario := Scenario{Requests: drawRequests(t), For: 90 * s, Slots: 2, App: drawApp(t), StartTime: 3 * s, StopTime: 2 * s}
			r := run(t, scenario, plan(7*s, counts...))
			entrants, alone = append(entrants, Entrant{&scenario, plan(7*s, counts...)}), append(alone, r)
			podSeconds, latency = podSeconds+r.PodSeconds, latency+r.Latency.Mean*float64(r.Requests)
		}
		got := together(t, entrants...)
		expect(t, alone, got.Services)
		expect(t, [2]float64{podSeconds, latency}, [2]float64{got.PodSeconds, got.Latency.Mean * float64(got.Requests)})
	})
}

func TestServicesFillTheirRoomAndOnlyANodeAddsToIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		svc := Service{Room: rapid.Int32Range(1, 8).Draw(t, "room"), NodeTime: time.Duration(rapid.IntRange(0, 20).Draw(t, "nodeTime")) * s, Shares: true}
		scenario := Scenario{For: 100 * s, StartTime: 3 * s, StopTime: 2 * s, Service: svc, Timeline: true}
		got := together(t, Entrant{&scenario, plan(7*s, drawPlan(t)...)}, Entrant{&scenario, plan(7*s, drawPlan(t)...)})
		for second, row := range got.Timeline.All() {
			noNodeYet := svc.NodeTime == 0 || time.Duration(second)*s < svc.NodeTime
			if row.Pods > svc.Room && noNodeYet || row.Pods < min(row.Desired, svc.Room) || second == 100 && !noNodeYet && row.Ready != row.Desired {
				t.Fatalf("at %d s: %+v", second, row)
			}
		}
	})
}
