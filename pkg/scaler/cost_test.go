package scaler

import (
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// busySecond returns a function that takes in a second's report and decides, with every rule in play.
func busySecond() func() {
	velocity := rules.Velocity{Rules: []rules.Rule{{Amount: 4, Period: time.Minute}, {Amount: 10, Percent: true, Period: time.Minute}}}
	s := New(0, Settings{
		Sizing: demand.Sizing{Capacity: 1, Target: 1, Slots: 1, Window: time.Minute},
		Policy: rules.Policy{
			Min: 1, Max: 90, Range: rules.Range{Low: 0.3, High: 0.75, Aim: 0.5}, Buffer: rules.Buffer{Pods: 2, Percent: 20},
			UpDelay: 5 * time.Second, DownDelay: time.Minute, Up: velocity, Down: velocity,
		},
		Lifecycle: lifecycle.Config{BurstCapacity: -1, ActivatorCapacity: 100, ProgressDeadline: time.Hour},
	}, 10)
	var now time.Duration
	var service Service
	m := &Member{Scaler: s}
	snapshot := &Snapshot{Members: []*Member{m}}
	return func() {
		now += time.Second
		requests := float64(now / time.Second % 600 / 15)
		s.Report(now, observe.Report{Source: "activator", Concurrency: requests, Requests: requests})
		m.World.Ready = s.Replicas()
		service.Step(now, snapshot)
		s.Scaled(now, m.Plan.Replicas)
	}
}

func TestAReportAndItsDecisionDoNotAllocate(t *testing.T) {
	second := busySecond()
	if n := testing.AllocsPerRun(5, func() {
		for range 3000 {
			second()
		}
	}); n != 0 {
		t.Errorf("3,000 seconds made %v allocations", n)
	}
}

func BenchmarkReportAndDecide(b *testing.B) {
	second := busySecond()
	b.ReportAllocs()
	for b.Loop() {
		second()
	}
}
