package sim_test

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

// Services of different sizes and priorities meet loads that come and go.
func TestServicesStayWithinTheirBudgetAndLeaveNoneOfItIdle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		amount := rapid.Int64Range(1, 12).Draw(t, "gpus")
		pool := sim.Pool{Limits: []allocate.Limit{{Name: "gpus", Amount: amount}}}
		var entrants []sim.Entrant
		var costs []int64
		for range rapid.IntRange(2, 3).Draw(t, "services") {
			d := deploy{slots: 1, start: 10 * time.Second, after: []time.Duration{}}
			d.annotations = fmt.Sprintf("%s scale-buffer=%d", full, rapid.IntRange(0, 2).Draw(t, "buffer"))
			scenario, autoscaler := d.prepare(t, "headroom")
			scenario.Service.Shares, scenario.From, scenario.Steps = true, 0, nil
			for i, load := range rapid.SliceOfN(rapid.IntRange(0, 6), 1, 3).Draw(t, "loads") {
				scenario.Steps = append(scenario.Steps, sim.Step{At: time.Duration(i) * 70 * time.Second, Load: load})
			}
			cost := rapid.Int64Range(1, 2).Draw(t, "cost")
			autoscaler.(*sim.Headroom).Budget = pool.Join([]int64{cost}, rapid.IntRange(0, 1).Draw(t, "priority"))
			entrants, costs = append(entrants, sim.Entrant{Scenario: scenario, Autoscaler: autoscaler}), append(costs, cost)
		}
		r, err := sim.RunTogether(t.Context(), entrants)
		if err != nil {
			t.Fatal(err)
		}
		held := make([]int64, r.Timeline.Len())
		for i, part := range r.Services {
			for second, row := range part.Timeline.All() {
				if held[second] += costs[i] * int64(row.Pods); held[second] > amount {
					t.Fatalf("they hold %d GPUs at %d s", held[second], second)
				}
			}
		}
		for i, part := range r.Services {
			if free := amount - held[len(held)-1]; part.Unserved > 0 && free >= costs[i] {
				t.Fatalf("%d requests of Service %d wait beside %d free GPUs", part.Unserved, i, free)
			}
		}
	})
}

// prodAndBatch shares six GPUs between a Service with a buffer, whose random load keeps 1.8 pods busy, and one that needs 2.
func prodAndBatch(t *testing.T, takes time.Duration, seed uint64) (prod, batch *sim.Result) {
	pool := sim.Pool{Limits: []allocate.Limit{{Name: "gpus", Amount: 6}}}
	var entrants []sim.Entrant
	for priority, c := range []struct {
		annotations string
		traffic     traffic
	}{
		{"scale-buffer=1", traffic{rate: 1.8 / takes.Seconds(), takes: takes, random: true}},
		{"", traffic{rate: 1.2, takes: time.Second}},
	} {
		d := deploy{annotations: c.annotations, slots: 1, pods: 2, start: 20 * time.Second, after: []time.Duration{}, length: 30 * time.Minute}
		scenario, autoscaler := d.prepare(t, "headroom")
		c.traffic.send(scenario, seed)
		scenario.Service.Shares, scenario.Limits.Patience = true, 30*time.Second
		autoscaler.(*sim.Headroom).Budget = pool.Join([]int64{1}, priority)
		entrants = append(entrants, sim.Entrant{Scenario: scenario, Autoscaler: autoscaler})
	}
	r, err := sim.RunTogether(t.Context(), entrants)
	if err != nil {
		t.Fatal(err)
	}
	return r.Services[0], r.Services[1]
}

func TestPodsHeldForAPeakStarveNoOtherService(t *testing.T) {
	for _, takes := range []time.Duration{time.Second / 2, 2 * time.Second, 10 * time.Second} {
		for seed := range uint64(3) {
			prod, batch := prodAndBatch(t, takes, seed)
			if prod.MeanPods() > 4.3 || batch.MeanPods() < 1.7 || 20*batch.Lost() > batch.Requests || prod.Lost() > 0 {
				t.Errorf("requests of %v, seed %d: they have %.1f and %.1f pods, and lose %d, and %d of %d",
					takes, seed, prod.MeanPods(), batch.MeanPods(), prod.Lost(), batch.Lost(), batch.Requests)
			}
		}
	}
}
