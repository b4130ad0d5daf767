package sim_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/sim"
)

var (
	deployCount = flag.Uint64("deploys", 400, "how many random deploys to set beside the KPA's")
	firstDeploy = flag.Uint64("first-deploy", 0, "the seed of the first of them")
)

// randomDeploy is a Service with no setting but its concurrency, and a mean load of up to twelve pods.
func randomDeploy(seed uint64) (d deploy, name string) {
	random := rand.New(rand.NewPCG(seed, 7))
	pick := func(values ...float64) float64 { return values[random.IntN(len(values))] }
	seconds := func(values ...float64) time.Duration { return time.Duration(pick(values...) * float64(time.Second)) }
	d = deploy{slots: int32(pick(1, 4, 10)), start: seconds(3, 10, 30, 90), length: 8 * time.Minute}
	tr := traffic{takes: seconds(0.5, 1, 3, 10), random: true}
	pods := 0.5 + 11.5*random.Float64()
	tr.rate = pods * 0.7 * float64(d.slots) / tr.takes.Seconds()

	shape, peak := "steady", pods
	switch seed % 4 {
	case 1:
		shape, tr.rise, peak = "ramping", tr.rate/d.length.Seconds(), 2*pods
	case 2:
		shape, tr.burst, tr.burstFor, tr.burstEvery = "bursty", pick(2, 3, 5), seconds(5, 15), seconds(40, 70, 130)
		peak = pods * tr.burst * 0.7
	case 3:
		shape, tr.hangFrom, tr.hangUntil = "hung", editAt-seconds(5, 30, 90), editAt+d.start
	}
	d.pods = int32(math.Ceil(pods))
	if seed/4%2 == 1 {
		d.room = int32(math.Ceil(peak) + pick(1, 2, math.Ceil(pods/2)))
	}
	d.vary = func(s *sim.Scenario) { tr.send(s, seed) }
	return d, fmt.Sprintf("%d: %s, %.1f a second of %v, concurrency %d, %d pods that start in %v, room %d",
		seed, shape, tr.rate, tr.takes, d.slots, d.pods, d.start, d.room)
}

// clearlyLonger is a mean wait that is a quarter longer, and by a tenth of a second at least.
func clearlyLonger(ours, theirs sim.Times) bool {
	return ours.Mean > 1.25*theirs.Mean && ours.Mean > theirs.Mean+0.1
}

// Where the KPA fills the room, its new Revision never starts, and its callers meet no deploy at
// all. Those runs are named too, and counted apart.
func TestUnderOneDeployInAHundredMakesCallersWaitClearlyLongerThanTheKPAs(t *testing.T) {
	var lost, won, undeployed, lostUndeployed uint64
	var ourPods, theirPods float64
	for seed := *firstDeploy; seed < *firstDeploy+*deployCount; seed++ {
		d, name := randomDeploy(seed)
		ours, theirs := d.run(t, "headroom"), d.run(t, "kpa")
		ourPods, theirPods = ourPods+ours.PodSeconds, theirPods+theirs.PodSeconds
		if clearlyLonger(theirs.Wait, ours.Wait) {
			won++
		}
		deployed := newest(theirs).Percent > 0
		if !deployed {
			undeployed++
		} else if newest(ours).Percent == 0 {
			t.Logf("%s: only the KPA's deploy completes", name)
		}
		if clearlyLonger(ours.Wait, theirs.Wait) {
			if lost++; !deployed {
				lostUndeployed++
			}
			t.Logf("%s: a mean wait of %.2f s, and %.2f s under the KPA, whose new Revision has %d%%",
				name, ours.Wait.Mean, theirs.Wait.Mean, newest(theirs).Percent)
		}
		if *deployCount == 1 {
			t.Log(story(ours), story(theirs))
		}
	}
	t.Logf("of %d deploys, %d wait clearly longer and %d clearly less, on %.2f of the KPA's pods", *deployCount, lost, won, ourPods/theirPods)
	t.Logf("under the KPA, %d never complete, and those are %d of the longer waits", undeployed, lostUndeployed)
	if 100*(lost-lostUndeployed) >= *deployCount-undeployed {
		t.Fail()
	}
}
