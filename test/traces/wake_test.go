package main

import (
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/test/helpers/offline"
	"github.com/headroom-autoscaler/headroom/test/helpers/traffic"
)

func TestAWakeOrdersForTheArrivalsAndNotForThePile(t *testing.T) {
	const start, again = 120, 1200
	for name, c := range map[string]offline.Case{
		"no limit":    warm(nil, 0, start*s, "", "target", "5"),
		"five slots":  warm(nil, 5, start*s, ""),
		"ten slots":   warm(nil, 10, start*s, ""),
		"a wait goal": warm(nil, 5, start*s, "", "target-wait", "p95=1s"),
	} {
		for seed := range uint64(4) {
			rate := traffic.During(300, again, 0, 5)
			if c.Trace = traffic.Merge(traffic.Poisson(traffic.NewRandom(seed, 0), 1500*s, rate, steady(0.1), 0.5)); seed == 0 {
				c.Trace = traffic.Merge(traffic.Paced(300*s, steady(5), steady(0.1)), traffic.Paced(1500*s, traffic.During(0, again, 1.0/again, 5), steady(0.1)))
			}
			ours, theirs := simulate(t, c)
			first, after, second := peakIn(&ours, 0, 300), peakIn(&ours, start+60, 300), peakIn(&ours, again, 1500)
			if first > 8 || after > 2 || second > 4 || ours.WaitSeconds.Mean > 1.1*theirs.WaitSeconds.Mean {
				t.Errorf("%s, seed %d: %d pods, %d a minute later, and %d at the second wake; a wait of %.1f s against %.1f s",
					name, seed, first, after, second, ours.WaitSeconds.Mean, theirs.WaitSeconds.Mean)
			}
		}
	}
}

func TestRetriesDuringAFirstWakeBuyNoMorePods(t *testing.T) {
	for _, retries := range []string{"0", "3", "20"} {
		ours, theirs := simulate(t, warm(traffic.Paced(600*s, steady(1), steady(2)), 4, 3*time.Minute, "--client-timeout 10s --retries "+retries))
		if peak(&ours) > 8 || ours.Lost() > theirs.Lost() {
			t.Errorf("%s retries: up to %d pods, and %+v against %+v", retries, peak(&ours), ours.Figures, theirs.Figures)
		}
	}
}

func TestABatchAtAFirstWakeGetsASlotEach(t *testing.T) {
	for _, slots := range []int32{1, 4, 50} {
		ours, _ := simulate(t, warm(traffic.Batch(0, 100*int(slots), 120), slots, time.Minute, ""))
		if ours.WaitSeconds.Max > 63 {
			t.Errorf("with %d slots a pod, a job waits %.0f s for pods that start in 60 s", slots, ours.WaitSeconds.Max)
		}
	}
}

func TestLongRequestsAtAFirstWakeGetTheirPodsSoonAfterTheFirstIsReady(t *testing.T) {
	jobs := traffic.Paced(600*s, steady(2), steady(300))
	ours, _ := simulate(t, warm(jobs, 4, time.Minute, ""))
	if blind, later := peakIn(&ours, 0, 60), ours.Timeline[90].Desired; blind != 8 || later < 45 {
		t.Errorf("%d pods before one is ready, and %d for the 180 requests of half a minute later", blind, later)
	}
	if ours, _ = simulate(t, warm(jobs, 1, time.Minute, "")); peakIn(&ours, 0, 60) != 64 {
		t.Errorf("%d pods of one slot before one is ready", peakIn(&ours, 0, 60))
	}
}

func TestALaterWakeOrdersForItsArrivalsAtOnce(t *testing.T) {
	// Twenty requests a second, of a second each, fill five pods. The pile of a start needs about twenty more.
	ours, _ := simulate(t, warm(traffic.Paced(900*s, traffic.During(120, 600, 1.0/480, 20), steady(1)), 4, 3*time.Minute, "--pods 8"))
	if asleep, soon := ours.Timeline[598].Desired, ours.Timeline[604].Desired; asleep != 0 || soon < 15 {
		t.Errorf("%d pods asleep, and %d after 4 s", asleep, soon)
	}
}
