package main

import (
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/sim"
	"github.com/headroom-autoscaler/headroom/test/helpers/traffic"
)

func TestATimerMeetsAReadyPodFromItsFourthCallForNoMoreThanStayingUp(t *testing.T) {
	for _, period := range timerPeriods {
		for seed, missed := range []int{0, 0, 3, 4, 8} {
			if cold, _, cost := (timer{period: period, missed: missed}).play(uint64(seed)); cold > 0 || cost > 1 {
				t.Errorf("every %v, without call %d: %d cold calls, on %.2f pods", period, missed, cold, cost)
			}
		}
	}
	if cold, _, cost := (timer{period: time.Hour, strays: 2}).play(1); cold > 0 || cost > 0.15 {
		t.Errorf("among strays: %d cold calls, on %.2f pods", cold, cost)
	}
}

func TestADailyRushFindsItsPodsFromTheThirdDay(t *testing.T) {
	for seed := range uint64(8) {
		warmed, plain := newRush(seed, 4, daily).compare()
		if warmed.Wait.Mean > plain.Wait.Mean/10 || warmed.PodSeconds > 1.1*plain.PodSeconds {
			t.Errorf("seed %d: a wait of %.2f s against %.2f s, on %.2f times the pods", seed, warmed.Wait.Mean, plain.Wait.Mean, warmed.PodSeconds/plain.PodSeconds)
		}
	}
}

func TestAGoalIsMetInARushOnTheThirdDay(t *testing.T) {
	d := dice{traffic.NewRandom(1, 1)}
	c := sparse{slots: 4, start: 4 * time.Minute, from: 2 * day, length: 3 * day, annotations: []string{"target-wait", "p95=2s", "min-scale", "1"}}
	c.requests = traffic.Poisson(d.Rand, c.length, steady(0.005), steady(8), 0)
	for n := range 3 {
		c.add(time.Duration(n)*day+8*time.Hour, traffic.Poisson(d.Rand, 10*time.Minute, steady(1.5), steady(8), 0))
	}
	if byDefault, off := c.run(), c.run("prewarm", "false"); byDefault.Wait.P95 > 2 || off.Wait.P95 < 60 {
		t.Errorf("p95 is %.1f s, and %.1f s without prewarm", byDefault.Wait.P95, off.Wait.P95)
	}
}

func TestTrafficWithNoPatternCostsNextToNothingMore(t *testing.T) {
	for seed := range uint64(12) {
		kind := randomCalls
		if seed >= 10 {
			kind = randomRushes
		}
		if warmed, plain := kind.compare(seed); warmed.PodSeconds > 1.03*plain.PodSeconds {
			t.Errorf("%s, seed %d: %.3f times the pod time", kind.name, seed, warmed.PodSeconds/plain.PodSeconds)
		}
	}
}

func TestAForecastObeysACeiling(t *testing.T) {
	c := newRush(5, 3, daily)
	most := func(r *sim.Result) (pods int32) {
		for _, row := range r.Timeline.All() {
			if row.Load == 0 && row.Reason != "Demand" {
				pods = max(pods, row.Desired)
			}
		}
		return pods
	}
	if free, capped := most(c.run("prewarm", "true")), most(c.run("prewarm", "true", "max-scale", "2")); free <= 2 || capped != 2 {
		t.Errorf("it has up to %d idle pods, and %d with a max-scale of 2", free, capped)
	}
}
