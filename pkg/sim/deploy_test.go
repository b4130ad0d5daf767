package sim_test

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
	"github.com/headroom-autoscaler/headroom/pkg/sim/kpa"
	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

// editAt is when the deploys of these tests begin, and the results start to count.
const editAt = 200 * time.Second

// deploy is a Service under steady load, whose template is edited.
type deploy struct {
	// annotations is as in "scale-buffer=2 rollout=cold".
	annotations string
	slots, pods int32
	// The load is rate one-second requests a second, or else clients.
	rate    float64
	clients int
	start   time.Duration
	// after is the times of the deploys from editAt; none is one at 0.
	after        []time.Duration
	fails        bool
	gradual      time.Duration
	room, budget int32
	traffic      []sim.Target
	effect       override.Effect
	length       time.Duration
	// deadline is the progress deadline; 0 is the default.
	deadline time.Duration
	// lifted is how long after editAt the effect ends; 0 is never.
	lifted time.Duration
	// vary, if set, changes the scenario before it runs.
	vary func(*sim.Scenario)
}

func (d *deploy) scenario() *sim.Scenario {
	s := &sim.Scenario{
		For: editAt + cmp.Or(d.length, 5*time.Minute), From: editAt, Timeline: true, Deadline: d.deadline,
		Slots: d.slots, StartTime: d.start, StopTime: sim.DefaultStopTime, Start: sim.Start{Pods: d.pods, KeepFor: 10 * time.Second},
		Service: sim.Service{Name: "shop", Traffic: d.traffic, RolloutDuration: d.gradual, Room: d.room},
	}
	if d.after == nil {
		d.after = []time.Duration{0}
	}
	for i, after := range d.after {
		s.Service.Deploys = append(s.Service.Deploys, sim.Deploy{At: editAt + after, Fails: d.fails && i == len(d.after)-1})
	}
	if d.rate == 0 {
		s.Steps = []sim.Step{{Load: d.clients}}
		return s
	}
	random := rand.New(rand.NewPCG(1, 1))
	for at := 0.0; at < s.For.Seconds(); at += (0.5 + random.Float64()) / d.rate {
		s.Requests = append(s.Requests, trace.Request{Arrival: time.Duration(at * float64(time.Second)), Duration: time.Second})
	}
	return s
}

type failer interface{ Fatal(...any) }

func (d *deploy) prepare(t failer, class string) (*sim.Scenario, sim.Autoscaler) {
	annotations := map[string]string{}
	for pair := range strings.FieldsSeq(d.annotations) {
		key, value, _ := strings.Cut(pair, "=")
		annotations[annotation.Prefix+key] = value
	}
	pa, cluster := annotation.NewPodAutoscaler(annotations, int64(d.slots)), annotation.DefaultCluster()
	cluster.Autoscaler.AllowZeroInitialScale = true
	cluster.ProgressDeadline = cmp.Or(d.deadline, cluster.ProgressDeadline)
	resolved := annotation.Resolve(pa, cluster, nil)
	if len(resolved.Errors) > 0 {
		t.Fatal(resolved.Errors)
	}
	headroom := &sim.Headroom{Settings: resolved.Settings}
	headroom.Overrides = func(now time.Duration, route *rollout.Route, revision string) override.Effect {
		if now == 0 || !route.Reaches(revision) || d.lifted > 0 && now >= editAt+d.lifted {
			return override.Effect{}
		}
		return d.effect
	}
	if d.budget > 0 {
		headroom.Budget = (&sim.Pool{Limits: []allocate.Limit{{Name: "gpus", Amount: int64(d.budget)}}}).Join([]int64{1}, 0)
	}
	var autoscaler sim.Autoscaler = headroom
	if class == "kpa" {
		autoscaler = kpa.New(pa, cluster.Autoscaler)
	}
	scenario := d.scenario()
	scenario.Service.InitialScale = resolved.Settings.Policy.Initial
	if d.vary != nil {
		d.vary(scenario)
	}
	return scenario, autoscaler
}

func (d *deploy) run(t failer, class string) *sim.Result {
	scenario, autoscaler := d.prepare(t, class)
	result, err := sim.Run(context.Background(), scenario, autoscaler)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func rows(timeline *sim.Timeline) (all []sim.Row) {
	for _, row := range timeline.All() {
		all = append(all, row)
	}
	return all
}

// story lists the counts that each Revision asked for from the edit on, with the second of each change.
func story(r *sim.Result) string {
	var text strings.Builder
	for i := range r.Revisions {
		revision, last := &r.Revisions[i], int32(-1)
		fmt.Fprintf(&text, "\n%s (%d%%, ready at %.0f):", revision.Name, revision.Percent, (revision.ReadyAt - editAt).Seconds())
		for t, row := range rows(&revision.Timeline)[editAt/time.Second-1:] {
			if row.Desired != last {
				fmt.Fprintf(&text, " %d@%d/%s", row.Desired, t-1, row.Reason)
			}
			last = row.Desired
		}
	}
	return text.String()
}

func newest(r *sim.Result) *sim.RevisionResult { return &r.Revisions[len(r.Revisions)-1] }

// fewestReady is the fewest ready pods that a Revision had, from the edit on, while requests were on it.
func fewestReady(r *sim.RevisionResult) int32 {
	fewest := int32(math.MaxInt32)
	for _, row := range rows(&r.Timeline)[editAt/time.Second:] {
		if row.Load > 0 {
			fewest = min(fewest, row.Ready)
		}
	}
	return fewest
}

func every(n int, apart time.Duration) (times []time.Duration) {
	for i := range n {
		times = append(times, time.Duration(i)*apart)
	}
	return times
}

const full = "target-utilization-percentage=100 "

func TestDeploysThatNoCallerNotices(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		deploy
		// pods is what the new Revision ends with, and most the most that may exist at once.
		pods, most int32
	}{
		"eight pods":                     {deploy{slots: 4, pods: 8, rate: 21, start: 10 * s}, 8, 16},
		"with a velocity":                {deploy{annotations: "scale-up-velocity=4/15s", slots: 4, pods: 8, rate: 21, start: 10 * s}, 8, 16},
		"with an up delay":               {deploy{annotations: "scale-up-delay=2m", slots: 4, pods: 8, rate: 21, start: 10 * s}, 8, 16},
		"with a range":                   {deploy{annotations: "scale-range=30-90", slots: 4, pods: 11, rate: 21, start: 10 * s}, 11, 22},
		"frozen at 11":                   {deploy{slots: 4, pods: 11, rate: 21, start: 10 * s, effect: override.Effect{FreezeBy: "ice"}}, 11, 22},
		"two deploys 7 s apart":          {deploy{slots: 4, pods: 1, rate: 1, start: 12 * s, after: every(2, 7*s)}, 1, 3},
		"twenty":                         {deploy{slots: 4, pods: 1, rate: 1, start: 12 * s, after: every(20, 7*s)}, 1, 11},
		"twenty under load":              {deploy{slots: 4, pods: 8, rate: 21, start: 12 * s, after: every(20, 7*s)}, 8, 70},
		"two busy and two spare in five": {deploy{annotations: "scale-buffer=2", slots: 1, pods: 4, clients: 2, start: 10 * s, room: 5}, 4, 5},
		"gradually, with room":           {deploy{slots: 4, pods: 8, rate: 21, start: 10 * s, gradual: 2 * time.Minute}, 8, 16},
		// The split is by chance, so each half's load is kept clear of what a fifth pod takes.
		"a canary is replaced": {deploy{slots: 4, pods: 8, rate: 19, start: 10 * s, traffic: []sim.Target{
			{Revision: "shop-00001", Percent: 50}, {Revision: "shop-00002", Percent: 50, Latest: true},
		}}, 4, 14},
	} {
		r := c.run(t, "headroom")
		if last := newest(r); r.Wait.Max > 1 || last.Pods != c.pods || last.Percent == 0 || r.MostPods > c.most {
			t.Errorf("%s: the longest wait is %.1f s, with %d pods at most:%s", name, r.Wait.Max, r.MostPods, story(r))
		}
	}
}

func TestAColdRolloutMeetsTheLoadWithOnePod(t *testing.T) {
	d := deploy{annotations: "rollout=cold", slots: 4, pods: 8, rate: 21, start: 10 * time.Second}
	for _, class := range []string{"headroom", "kpa"} {
		if r := d.run(t, class); fewestReady(newest(r)) != 1 || r.Wait.Max < 5 {
			t.Errorf("%s: the longest wait is %.1f s:%s", class, r.Wait.Max, story(r))
		}
	}
}

func TestASuccessorStartsAtTheActivationScale(t *testing.T) {
	d := deploy{annotations: full + "activation-scale=3", slots: 1, pods: 3, clients: 1, start: 10 * time.Second}
	if r := d.run(t, "headroom"); fewestReady(newest(r)) != 3 {
		t.Error(story(r))
	}
}

func TestAnIdleServiceDeploysWithOnePod(t *testing.T) {
	r := (&deploy{slots: 1, start: 10 * time.Second}).run(t, "headroom")
	if last := newest(r); r.MostPods != 1 || last.Percent != 100 || last.Pods != 0 {
		t.Errorf("%d pods at most:%s", r.MostPods, story(r))
	}
}

func TestARevisionThatStartsAtZeroIsReadyAtOnceIfTheServiceIsIdle(t *testing.T) {
	d := deploy{annotations: "initial-scale=0 rollout-max-surge=1", slots: 1, start: 10 * time.Second}
	if r := d.run(t, "headroom"); newest(r).Percent != 100 || r.MostPods != 0 {
		t.Errorf("%d pods at most:%s", r.MostPods, story(r))
	}
}

func TestDeploysShortOfRoom(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		deploy
		// old and young are the fewest ready pods that each has under load, and pods what the new one ends with.
		old, young, pods int32
	}{
		"a budget of four for four clients":    {deploy{annotations: "scale-buffer=1", pods: 4, clients: 4, budget: 4}, 2, 2, 4},
		"four busy and two spare in six":       {deploy{annotations: "scale-buffer=2", pods: 6, clients: 4, room: 6}, 4, 2, 6},
		"five busy in six keep their pods":     {deploy{annotations: full, pods: 5, clients: 5, room: 6}, 5, 1, 5},
		"with a surge they meet in the middle": {deploy{annotations: full + "rollout-max-surge=1", pods: 5, clients: 5}, 3, 3, 5},
		"with none, a busy pod proves it":      {deploy{annotations: full + "rollout-max-surge=0", pods: 4, clients: 4, room: 4}, 2, 2, 4},
		"with one, floors need not both fit":   {deploy{annotations: full + "min-scale=5 rollout-max-surge=1", pods: 5, clients: 1, room: 6}, 3, 3, 5},
	} {
		c.slots, c.start = 1, 20*s
		r := c.run(t, "headroom")
		old, young := fewestReady(&r.Revisions[0]), fewestReady(newest(r))
		if old != c.old || young != c.young || newest(r).Pods != c.pods || r.MostPods > cmp.Or(c.room, c.budget, 6)+min(c.budget, 1) {
			t.Errorf("%s: they serve with %d and %d, and there are %d at most:%s", name, old, young, r.MostPods, story(r))
		}
	}
}

// A min-scale is how a Service guards its deploys under any autoscaler.
func TestFloorsThatDoNotBothFitHoldADeployUp(t *testing.T) {
	for _, clients := range []int{0, 1, 5} {
		d := deploy{annotations: full + "min-scale=5", slots: 1, pods: 5, clients: clients, start: 20 * time.Second, room: 6, length: 15 * time.Minute}
		if r := d.run(t, "headroom"); r.Revisions[0].Pods != 5 || newest(r).Percent != 0 || r.Wait.Max > 0 {
			t.Errorf("with %d clients:%s", clients, story(r))
		}
	}
}

func TestARevisionThatNeverStartsTakesOnePodAtMost(t *testing.T) {
	for name, c := range map[string]struct {
		deploy
		fewest int32
	}{
		"with room":               {deploy{annotations: full}, 4},
		"with room for one":       {deploy{annotations: full + "min-scale=4", room: 5}, 4},
		"in a budget of six":      {deploy{annotations: full + "min-scale=4", budget: 6}, 4},
		"in a budget of four":     {deploy{annotations: full + "min-scale=4", budget: 4}, 3},
		"with no surge to use up": {deploy{annotations: full + "rollout-max-surge=0"}, 3},
	} {
		c.slots, c.pods, c.clients, c.start, c.fails, c.length = 1, 4, 4, 10*time.Second, true, 15*time.Minute
		r := c.run(t, "headroom")
		if old := &r.Revisions[0]; fewestReady(old) != c.fewest || old.Pods != 4 || old.Percent != 100 || newest(r).Pods != 0 {
			t.Errorf("%s:%s", name, story(r))
		}
	}
}

func TestPodsAreHandedOverOneByOne(t *testing.T) {
	d := deploy{annotations: "rollout-max-surge=1", slots: 4, pods: 5, rate: 13, start: 10 * time.Second, room: 6, length: 8 * time.Minute}
	d.gradual = rollout.Advise(5, d.start)
	ours, theirs := d.run(t, "headroom"), d.run(t, "kpa")
	if d.room = 0; d.run(t, "headroom").MostPods > 6 {
		t.Errorf("with room for more, it has more than six pods:%s", story(d.run(t, "headroom")))
	}
	if newest(ours).Percent != 100 || ours.Wait.Mean > theirs.Wait.Mean/4 {
		t.Errorf("the mean wait is %.3f s, and the KPA's %.3f s:%s", ours.Wait.Mean, theirs.Wait.Mean, story(ours))
	}
}

func TestTheReplacedRevisionKeepsItsPodsForARollback(t *testing.T) {
	for room, want := range map[int32]int32{0: 4, 6: 2} {
		d := deploy{annotations: full + "rollout-keep-previous=5m", slots: 1, pods: 4, clients: 4, start: 10 * time.Second, room: room, length: 10 * time.Minute}
		r := d.run(t, "headroom")
		if kept := rows(&r.Revisions[0].Timeline)[(editAt+290*time.Second)/time.Second]; kept.Ready != want || r.Revisions[0].Pods != 0 {
			t.Errorf("with room for %d it keeps %d:%s", room, kept.Ready, story(r))
		}
	}
}

func TestACanaryDividesTheServicesBuffer(t *testing.T) {
	d := deploy{annotations: "scale-buffer=2 scale-scope=service", slots: 1, pods: 4, clients: 3, start: 10 * time.Second, after: []time.Duration{}}
	d.traffic = []sim.Target{{Revision: "shop-00001", Percent: 90}, {Revision: "shop-00002", Percent: 10, Latest: true}}
	if r := d.run(t, "headroom"); r.Revisions[0].Pods != 4 || r.Revisions[1].Pods != 1 {
		t.Error(story(r))
	}
}

func TestTheFirstPodOfAnUnroutedRevisionLastsAWindow(t *testing.T) {
	d := deploy{annotations: full, slots: 1, pods: 2, clients: 2, start: 10 * time.Second, traffic: []sim.Target{{Revision: "shop-00001", Percent: 100}}}
	r := d.run(t, "headroom")
	var seconds int
	for _, row := range rows(&newest(r).Timeline) {
		seconds += int(row.Ready)
	}
	if seconds < 59 || seconds > 65 {
		t.Errorf("it is ready for %d s:%s", seconds, story(r))
	}
}
