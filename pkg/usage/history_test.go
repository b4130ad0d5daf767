package usage

import (
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

func near(got, want, margin float64) bool { return math.Abs(got-want) <= margin }

func TestAHistoryStaysSmallAndExact(t *testing.T) {
	var h History
	const step, end = 30 * time.Second, 9 * 24 * time.Hour
	used := Of(Pods{Ready: 3, Starting: 1}, 2, Load{InFlight: 1, Slots: 1}, step.Seconds())
	used.Waits.Add(10, 3)
	for now := step; now <= end; now += step {
		if h.Add(now-step, now, &used, ""); now%time.Minute == 0 {
			h.Compact(now, now-Retention)
		}
		if h.Len() >= 100 {
			t.Fatalf("after %v it has %d periods", now, h.Len())
		}
	}
	for _, last := range []time.Duration{90 * time.Second, time.Hour, 24 * time.Hour, Retention} {
		got, _ := h.Between(end-last, end)
		var want Totals
		want.Merge(&used, float64(last/step))
		for i, figure := range want.sums() {
			if have := *got.sums()[i]; !near(have, *figure, *figure/1e4) || got.From != end-last {
				t.Errorf("the last %v: figure %d is %v from %v, want %v", last, i, have, got.From, *figure)
			}
		}
	}
}

// Only the period that the start falls in can be counted wrongly.
func TestAHistoryAgreesWithAList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var h History
		var now time.Duration
		var times []time.Duration
		for range rapid.IntRange(1, 200).Draw(t, "samples") {
			now += time.Second << rapid.IntRange(0, 14).Draw(t, "gap")
			times = append(times, now)
			h.Add(now-time.Second, now, &Totals{Pods: Seconds{Spare: 1}}, "")
			h.Compact(now, 0)
		}
		since := time.Duration(rapid.Int64Range(0, int64(now)).Draw(t, "since"))
		var least, most float64
		for _, at := range times {
			if width := widthAt(now-since) + time.Second; at > since+width {
				least++
			} else if at > since-width {
				most++
			}
		}
		if got, _ := h.Between(since, now); got.Pods[Spare] < least || got.Pods[Spare] > least+most {
			t.Fatalf("it counts %v, want %v to %v", got.Pods[Spare], least, least+most)
		}
		if all, _ := h.Between(0, now); all.Pods[Spare] != float64(len(times)) {
			t.Fatalf("it counts %v of %d", all.Pods[Spare], len(times))
		}
	})
}

func TestBusyIsTheShareInUse(t *testing.T) {
	for name, c := range map[string]struct {
		load Load
		busy float64
	}{
		"idle":     {Load{Slots: 1}, 0},
		"partly":   {Load{InFlight: 15, Slots: 10, Fills: 9}, 1.5},
		"a queue":  {Load{InFlight: 9, Slots: 1}, 4},
		"a gauge":  {Load{InFlight: 1, Slots: 10, Working: 1.5}, 1.5},
		"no limit": {Load{InFlight: 9, Fills: 0.25}, 0.25},
	} {
		got := Of(Pods{Ready: 4, Starting: 2, Terminating: 1}, 2, c.load, 1)
		if want := (Seconds{c.busy, 4 - c.busy, 2, 1}); got.Pods != want || got.GPUs[Spare] != 2*want[Spare] {
			t.Errorf("%s: pods %v and GPUs %v, want pods %v", name, got.Pods, got.GPUs, want)
		}
	}
}
