package sim_test

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

func drawSeconds(t *rapid.T, label string, low, high int) time.Duration {
	return time.Duration(rapid.IntRange(low, high).Draw(t, label)) * time.Second
}

// someDeploy draws healthy deploys, in a cluster that has room for the load's pods and one more.
// pins is the percentages that may stay with an older Revision.
func someDeploy(t *rapid.T, pins ...int64) (d deploy, limit int32) {
	d = deploy{slots: 1, clients: rapid.IntRange(1, 8).Draw(t, "clients"), start: drawSeconds(t, "start", 1, 40), length: 14 * time.Minute}
	buffer := rapid.Int32Range(0, 2).Draw(t, "buffer")
	d.annotations = fmt.Sprintf("%s scale-buffer=%d min-scale=%d %s", full, buffer, rapid.IntRange(0, 1).Draw(t, "floor"),
		rapid.SampledFrom([]string{"", "", "rollout=cold", "rollout-keep-previous=1m", "scale-down-delay=2m", "scale-up-velocity=2/10s"}).Draw(t, "rule"))
	d.pods = int32(d.clients) + buffer
	if pinned := rapid.SampledFrom(pins).Draw(t, "pinned"); pinned > 0 {
		d.traffic = []sim.Target{{Revision: "shop-00001", Percent: pinned}, {Revision: "shop-00002", Percent: 100 - pinned, Latest: true}}
		d.pods += buffer + 2 // Each side has its own buffer and floor.
	}
	d.after = every(rapid.IntRange(1, 3).Draw(t, "deploys"), drawSeconds(t, "apart", 1, 60))
	if rapid.Bool().Draw(t, "gradual") {
		d.gradual = drawSeconds(t, "duration", 10, 240)
	}
	extra := rapid.Int32Range(1, 4).Draw(t, "extra")
	switch rapid.SampledFrom([]string{"none", "room", "budget", "surge"}).Draw(t, "limit") {
	case "room":
		d.room = d.pods + extra
	case "budget":
		d.budget, limit = d.pods+extra, d.pods+extra
	case "surge":
		d.annotations, limit = fmt.Sprintf("%s rollout-max-surge=%d", d.annotations, extra), d.pods+extra
	}
	return d, limit
}

// checkCompletes checks that the newest Revision gets its traffic, and that the Service comes to rest.
func checkCompletes(t *rapid.T, d *deploy, r *sim.Result) {
	end := rows(&r.Timeline)[r.Timeline.Len()-1]
	if last := newest(r); last.Percent == 0 || end.Waiting > 0 || end.Pods > d.pods {
		t.Fatalf("it ends with %d pods and %d waiting:%s", end.Pods, end.Waiting, story(r))
	}
}

func checkKeepsDeadline(t *rapid.T, r *sim.Result) {
	if last := newest(r); last.Late() {
		t.Fatalf("Serving fails it at %v:%s", last.MissedAt-editAt, story(r))
	}
}

func checkKeepsLastPods(t *rapid.T, r *sim.Result) {
	for i := range r.Revisions {
		all := rows(&r.Revisions[i].Timeline)[editAt/time.Second:]
		for at := 1; at < len(all); at++ {
			// An idle Revision may reach zero by its own rules, and get a request within the same second.
			retiring := all[at-1].Load == 0 && all[at-1].Reason == string(scaler.ByHandshake)
			if all[at].Load > 0 && all[at-1].Ready > 0 && all[at].Ready == 0 && !retiring {
				t.Fatalf("%s loses its last pod under load at %d s:%s", r.Revisions[i].Name, at, story(r))
			}
		}
	}
}

// checkLimit allows for first pods that Serving makes before Headroom sees them, and that find the limit used up.
func checkLimit(t *rapid.T, r *sim.Result, limit int32, firstPods int) {
	if limit > 0 && r.MostPods > limit+int32(firstPods) {
		t.Fatalf("it has %d pods, and the limit is %d:%s", r.MostPods, limit, story(r))
	}
}

// underItsLoad raises the limit of a surge by what the load alone, with no deploy, adds to the Service's pods.
func underItsLoad(t failer, d deploy, limit int32) int32 {
	if limit == 0 || d.budget > 0 {
		return limit
	}
	d.after = []time.Duration{}
	return limit + max(d.run(t, "headroom").MostPods-d.pods, 0)
}

func TestEveryHealthyDeployCompletesWithinItsLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, limit := someDeploy(t, 0, 0, 10, 50)
		r := d.run(t, "headroom")
		checkCompletes(t, &d, r)
		checkKeepsDeadline(t, r)
		checkKeepsLastPods(t, r)
		checkLimit(t, r, limit, len(d.after)-1) // Under steady load there is room for one.
	})
}

// The clients come and go around the deploys, and are all back at the end.
func TestEveryDeployUnderMovingLoadCompletesWithinItsLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, limit := someDeploy(t, 0, 0, 10, 50)
		steps, at := []sim.Step{{Load: d.clients}}, editAt-2*time.Minute
		for _, load := range append(rapid.SliceOfN(rapid.IntRange(0, d.clients), 1, 4).Draw(t, "loads"), d.clients) {
			at += drawSeconds(t, "step", 1, 90)
			steps = append(steps, sim.Step{At: at, Load: load})
		}
		d.vary = func(s *sim.Scenario) { s.Steps = steps }
		r := d.run(t, "headroom")
		checkCompletes(t, &d, r)
		checkKeepsDeadline(t, r)
		checkKeepsLastPods(t, r)
		checkLimit(t, r, underItsLoad(t, d, limit), len(d.after))
	})
}

// trouble is a time in which requests hang, or come faster than they can be served.
type trouble struct {
	// from is since the edit.
	from, lasts time.Duration
	// Each request then takes hang longer, and crowd times as many come.
	hang  time.Duration
	crowd int
}

// afflict puts even arrivals, which keep each client's slot 70% busy, in place of a deploy's clients.
func (tr trouble) afflict(d *deploy, limits sim.Limits) {
	d.vary = func(s *sim.Scenario) {
		s.Steps, s.Limits = nil, limits
		for at := time.Duration(0); at < s.For; {
			request, gap := trace.Request{Arrival: at, Duration: 700 * time.Millisecond}, time.Second/time.Duration(d.clients)
			if since := at - editAt - tr.from; since >= 0 && since < tr.lasts {
				request.Duration, gap = request.Duration+tr.hang, gap/time.Duration(tr.crowd)
			}
			s.Requests, at = append(s.Requests, request), at+gap
		}
	}
}

func TestEveryDeployUnderLoadThatHangsOrQueuesCompletes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// A trace is split by chance, and each side would need pods for that.
		d, limit := someDeploy(t, 0)
		if d.room > 0 {
			d.length = 35 * time.Minute // The queue may fill the room, and the first pod then waits until that is over.
		}
		tr := trouble{from: drawSeconds(t, "from", -60, 60), lasts: drawSeconds(t, "lasts", 5, 60), crowd: 1}
		if rapid.Bool().Draw(t, "hangs") {
			tr.hang = drawSeconds(t, "hang", 10, 120)
		} else {
			tr.crowd = rapid.IntRange(2, 5).Draw(t, "crowd")
		}
		tr.afflict(&d, sim.Limits{Patience: 30 * time.Second, Retries: rapid.Int32Range(0, 2).Draw(t, "retries")})
		r := d.run(t, "headroom")
		checkCompletes(t, &d, r)
		checkKeepsDeadline(t, r)
		// A budget with fewer pods than there are Revisions cannot leave each one a pod.
		if d.budget == 0 || int(d.budget) >= len(r.Revisions) {
			checkKeepsLastPods(t, r)
		}
		// A surge limit holds during a rollout. Between two, and after, a Revision's own rules answer for any queue.
		// And requests that hang on the new Revision fill pods, which raises the limit.
		if d.budget > 0 {
			checkLimit(t, r, limit, len(d.after))
		} else if len(d.after) == 1 && tr.hang == 0 {
			r.MostPods = mostPodsUntil(r, newest(r).ReadyAt+d.gradual/2+time.Minute)
			// The buffer counts in full, though a velocity would have kept some of it back.
			checkLimit(t, r, underItsLoad(t, d, limit), 1+int(d.pods)-d.clients)
		}
	})
}

// mostPodsUntil counts the seconds in which an older Revision still has a pod.
func mostPodsUntil(r *sim.Result, end time.Duration) (most int32) {
	own := rows(&newest(r).Timeline)
	for at, row := range r.Timeline.All() {
		if t := time.Duration(at) * time.Second; t >= editAt && t < end && row.Pods > own[at].Pods {
			most = max(most, row.Pods)
		}
	}
	return most
}

func TestAQueueTakesNoDeployPastItsSurge(t *testing.T) {
	const s = time.Second
	d := deploy{annotations: full + "scale-buffer=1 scale-up-velocity=2/10s rollout-max-surge=1", slots: 1, pods: 2, clients: 1, start: s, after: every(2, 30*s), gradual: 13 * s}
	trouble{from: 3 * s, lasts: 45 * s, crowd: 3}.afflict(&d, sim.Limits{Patience: 30 * s})
	if r, limit := d.run(t, "headroom"), underItsLoad(t, d, d.pods+1); r.MostPods > limit+2 {
		t.Errorf("it has %d pods, which is over %d and two first pods:%s", r.MostPods, limit, story(r))
	}
}

func TestTheServingRevisionKeepsItsLastPodWhileOthersHangInATinyBudget(t *testing.T) {
	const s = time.Second
	d := deploy{annotations: full, slots: 1, pods: 1, clients: 1, start: s, after: every(3, 32*s), gradual: 24 * s, budget: 2}
	trouble{from: 10 * s, lasts: 33 * s, hang: 59 * s, crowd: 1}.afflict(&d, sim.Limits{Patience: 30 * s, Retries: 2})
	if r := d.run(t, "headroom"); fewestReady(newest(r)) == 0 {
		t.Error(story(r))
	}
}

// Were its wait for room taken for its start time, pods that find none would be held past the deadline.
func TestASuccessorThatWaitedForRoomKeepsItsDeadline(t *testing.T) {
	const s = time.Second
	d := deploy{annotations: full + "scale-down-delay=2m", slots: 1, pods: 3, clients: 3, start: 3 * s, after: every(3, 14*s), room: 4, length: 35 * time.Minute}
	trouble{from: -51 * s, lasts: 24 * s, hang: 11 * s, crowd: 1}.afflict(&d, sim.Limits{Patience: 30 * s, Retries: 1})
	if r := d.run(t, "headroom"); newest(r).Late() {
		t.Error(story(r))
	}
}
