package metering

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	appslisters "k8s.io/client-go/listers/apps/v1"
	"k8s.io/client-go/tools/cache"
	netv1alpha1 "knative.dev/networking/pkg/apis/networking/v1alpha1"
	netlisters "knative.dev/networking/pkg/client/listers/networking/v1alpha1"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	palisters "knative.dev/serving/pkg/client/listers/autoscaling/v1alpha1"
	"sigs.k8s.io/yaml"

	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/workload"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/usage"
)

const (
	live     = "autoscaling.knative.dev/class: headroom"
	shadowed = `autoscaling.knative.dev/class: kpa, autoscaling.knative.dev/headroom-shadow: "true"`
	ready    = `spec: {nodeName: a}, status: {phase: Running, conditions: [{type: Ready, status: "True"}]}`
)

// world is the caches and the engines of one process.
type world struct {
	*Recorder
	t                           *testing.T
	pas, sks, deployments, pods cache.Indexer

	samplesMu sync.Mutex
	samples   map[string]engine.Sample
	asked     int
	standby   atomic.Bool
}

func inWorld(t *testing.T, test func(*world)) {
	synctest.Test(t, func(t *testing.T) { test(newWorld(t.Context(), t)) })
}

func everyService(string) bool { return true }

func newWorld(ctx context.Context, t *testing.T) *world {
	indexer := func() cache.Indexer { return cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{}) }
	w := &world{t: t, pas: indexer(), sks: indexer(), deployments: indexer(), pods: indexer(), samples: map[string]engine.Sample{}}
	pods, _ := workload.NewPods(w.pods)
	w.Recorder = New(Sources{
		PodAutoscalers: palisters.NewPodAutoscalerLister(w.pas), ServerlessServices: netlisters.NewServerlessServiceLister(w.sks),
		Deployments: appslisters.NewDeploymentLister(w.deployments), Pods: pods, Leads: func(string) bool { return !w.standby.Load() },
		Mode: func(pa *v1alpha1.PodAutoscaler) explain.Mode { return explain.ModeOf(pa, annotation.Defaults{}) },
		Sample: func(_ explain.Mode, key engine.Key) (engine.Sample, bool) {
			w.samplesMu.Lock()
			defer w.samplesMu.Unlock()
			w.asked++
			s, known := w.samples[key.Name]
			return s, known
		},
	})
	go w.Run(ctx)
	return w
}

func key(revision string) engine.Key { return engine.Key{Namespace: "team", Name: revision} }

func parse[T any](w *world, format string, args ...any) *T {
	object := new(T)
	if err := yaml.UnmarshalStrict(fmt.Appendf(nil, format, args...), object); err != nil {
		w.t.Fatal(err)
	}
	return object
}

// revision adds one whose pods hold two GPUs. Its Service is its name up to the dash.
func (w *world) revision(name, annotations string) {
	service, _, _ := strings.Cut(name, "-")
	_ = w.pas.Add(parse[v1alpha1.PodAutoscaler](w, `{spec: {scaleTargetRef: {name: %s}}, metadata: {namespace: team, name: %[1]s,
		labels: {serving.knative.dev/revisionUID: %[1]s, serving.knative.dev/service: %s}, annotations: {%s}}}`, name, service, annotations))
	_ = w.deployments.Add(parse[appsv1.Deployment](w, `{metadata: {namespace: team, name: %s},
		spec: {template: {spec: {containers: [{resources: {limits: {cpu: 1, nvidia.com/gpu: 2}}}]}}}}`, name))
	w.set(name, func(s *engine.Sample) {
		*s = engine.Sample{Epoch: s.Epoch + 1, Load: usage.Load{Slots: 1}}
	})
	w.Changed(key(name))
}

func (w *world) set(revision string, change func(*engine.Sample)) {
	w.samplesMu.Lock()
	defer w.samplesMu.Unlock()
	s := w.samples[revision]
	change(&s)
	w.samples[revision] = s
	w.Wake(key(revision))
}

// setPods replaces a Revision's pods with one for each state.
func (w *world) setPods(revision string, states ...string) {
	for _, pod := range w.sources.Pods.Of(revision) {
		_ = w.pods.Delete(pod)
	}
	for i, state := range states {
		_ = w.pods.Add(parse[corev1.Pod](w, "{metadata: {name: %s-%d, labels: {serving.knative.dev/revisionUID: %[1]s}}, %[3]s}", revision, i, state))
	}
	w.Changed(key(revision))
}

func (w *world) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// want checks the last day's rows, with times in seconds.
func (w *world) want(rows ...string) {
	w.t.Helper()
	var got []string
	for _, r := range w.Report("team", Window{Since: 24 * time.Hour}, everyService).Rows {
		p, s := r.PodHours, func(hours float64) float64 { return math.Round(hours * 3600) }
		got = append(got, fmt.Sprintf("%s %s: %v requests, pods %v+%v+%v+%v, GPUs %v",
			r.Service, r.Class, r.Requests, s(p.Busy), s(p.Spare), s(p.Starting), s(p.Terminating), s(r.GPUHours.Total)))
	}
	if slices.Sort(got); !slices.Equal(got, rows) {
		w.t.Errorf("got %q, want %q", got, rows)
	}
}

func TestAServicesTotalsOutliveItsRevisions(t *testing.T) {
	inWorld(t, func(w *world) {
		w.revision("shop-1", live)
		w.revision("other-1", "autoscaling.knative.dev/class: kpa")
		w.setPods("other-1", ready)
		w.setPods("shop-1", "spec: {nodeName: a}, status: {phase: Pending}", "status: {phase: Pending}")
		w.pass(10 * time.Second)
		w.setPods("shop-1", ready, ready)
		w.set("shop-1", func(s *engine.Sample) { s.Load.InFlight = 0.5; s.Waits.Add(7, 10) })
		w.pass(20 * time.Second)
		w.want("shop headroom: 7 requests, pods 10+30+10+0, GPUs 100")
		if c, _ := w.Counters(key("shop-1")); c.Real.Pods != (usage.Seconds{10, 30, 10, 0}) || !slices.Equal(c.Resources, []Resource{{"nvidia.com/gpu", 2}}) {
			t.Errorf("the counters are %+v", c)
		}

		// The engine begins its counts again, and then the Revision is deleted before its pods.
		w.revision("shop-1", live)
		w.set("shop-1", func(s *engine.Sample) { s.Waits.Add(1, 0) })
		w.pass(time.Second)
		_ = w.pas.Replace(nil, "")
		delete(w.samples, "shop-1")
		w.revision("shop-2", live)
		w.setPods("shop-1", ready)
		w.setPods("shop-2", ready)
		w.pass(5 * time.Second)
		w.setPods("shop-1")
		w.pass(time.Second)
		w.want("shop headroom: 8 requests, pods 10+43+10+0, GPUs 126")
		if len(w.revisions) != 1 {
			t.Errorf("it keeps %d Revisions", len(w.revisions))
		}
	})
}

func TestASleepingRevisionCostsNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.revision("never-1", live)
		w.revision("once-1", live)
		w.setPods("once-1", ready)
		w.pass(5 * time.Second)
		w.setPods("once-1")
		w.pass(time.Second)
		asked := w.asked
		w.pass(time.Hour)
		if _, series := w.Counters(key("once-1")); w.asked != asked || series || len(w.revisions) != 1 {
			t.Errorf("%d more samples, %d Revisions kept, series: %v", w.asked-asked, len(w.revisions), series)
		}
		w.setPods("once-1", ready)
		w.pass(5 * time.Second)
		w.want("once headroom: 0 requests, pods 0+10+0+0, GPUs 20")
	})
}

func TestATakeoverKeepsWhatAStandbyCouldSee(t *testing.T) {
	inWorld(t, func(w *world) {
		all := map[string]string{"proxied-1": live, "direct-1": live, "shadowed-1": shadowed}
		_ = w.sks.Add(parse[netv1alpha1.ServerlessService](w, "{metadata: {namespace: team, name: direct-1}, spec: {mode: Serve}}"))
		for name, annotations := range all {
			w.revision(name, annotations)
			w.setPods(name, ready)
			w.set(name, func(s *engine.Sample) { s.Replicas = 3 })
		}
		w.standby.Store(true)
		w.pass(2 * time.Minute)
		w.standby.Store(false)
		w.pass(10 * time.Second)
		w.want(
			"direct headroom: 0 requests, pods 0+10+0+0, GPUs 20",
			"proxied headroom: 0 requests, pods 0+130+0+0, GPUs 260",
			"shadowed headroom: 0 requests, pods 0+30+0+0, GPUs 60",
			"shadowed kpa: 0 requests, pods 0+10+0+0, GPUs 20",
		)
		if c, _ := w.Counters(key("proxied-1")); c.Real.Pods[usage.Spare] != 10 {
			t.Errorf("the counters include another leader's time: %v", c.Real.Pods)
		}
	})
}

func TestAShadowsTotalsOutlastADeployAndALateRenewal(t *testing.T) {
	inWorld(t, func(w *world) {
		w.revision("shop-1", shadowed)
		w.setPods("shop-1", ready)
		w.set("shop-1", func(s *engine.Sample) { s.Replicas = 1 })
		w.pass(10 * time.Second)
		w.standby.Store(true)
		w.pass(20 * time.Second)
		w.standby.Store(false)
		delete(w.samples, "shop-1") // The engine forgets a Revision that has no Deployment.
		w.pass(2 * time.Minute)
		w.want("shop headroom: 0 requests, pods 0+30+0+30, GPUs 120", "shop kpa: 0 requests, pods 0+150+0+0, GPUs 300")
	})
}

func TestARevisionMadeAnewHasNoneOfTheOldPods(t *testing.T) {
	inWorld(t, func(w *world) {
		w.revision("shop-1", live)
		w.setPods("shop-1", ready)
		w.pass(10 * time.Second)
		w.revision("shop-1", shadowed)
		w.setPods("shop-1")
		w.pass(time.Second)
		w.Wake(key("shop-1"))
		w.pass(time.Minute)
		w.want("shop headroom: 0 requests, pods 0+10+0+0, GPUs 20")
	})
}

func TestPastItsLimitTheOldestDataGoes(t *testing.T) {
	s, now := newServices(200, 0), time.Duration(0)
	for i := range 1000 {
		now += time.Minute
		s.add(fmt.Sprint("team-", i), usage.Account{Service: "preview"}, entry{from: now - time.Second, to: now}, &usage.Totals{Pods: usage.Seconds{1}})
		if s.compact(now); s.trim(now) > 200 {
			t.Fatalf("it holds %d periods", s.trim(now))
		}
	}
	// All that came after the oldest time is there.
	if kept := len(s.ledgers); kept < 50 || kept != int(math.Ceil((now-s.oldest).Minutes())) {
		t.Errorf("it keeps %d Services, from %v ago", kept, now-s.oldest)
	}
}

func TestColdStartsAndWhatPrewarmingMadeOfThem(t *testing.T) {
	for annotations, want := range map[string][]string{
		live: {"headroom: 1 cold, 1 avoided, 90 s wasted"},
		// The model's pod is ready for the second call, and the KPA has none.
		shadowed: {"headroom: 1 cold, 1 avoided, 90 s wasted", "kpa: 2 cold, 0 avoided, 0 s wasted"},
	} {
		inWorld(t, func(w *world) {
			change := func(change func(*engine.Sample)) {
				w.set("shop-1", change)
				w.pass(5 * time.Second)
			}
			w.revision("shop-1", annotations)
			change(func(s *engine.Sample) {
				s.Arrived, s.InFlight, s.Load.InFlight, s.Replicas, s.StartTime = 1, 1, 1, 1, 8*time.Second
			})
			change(func(s *engine.Sample) { s.Arrived, s.InFlight, s.Load.InFlight = 2, 2, 2 })
			w.setPods("shop-1", ready)
			change(func(s *engine.Sample) { s.InFlight, s.Load.InFlight = 0, 0 })
			if annotations == shadowed {
				w.setPods("shop-1")
			}
			change(func(s *engine.Sample) { s.Arrived, s.Guesses.Wakes = 3, 1 })
			change(func(s *engine.Sample) { s.Guesses.Wasted = 90 })
			var got []string
			for _, r := range w.Report("team", Window{Since: time.Hour}, everyService).Rows {
				got = append(got, fmt.Sprintf("%s: %v cold, %v avoided, %.0f s wasted", r.Class, r.ColdStarts, r.ColdStartsAvoided, 3600*r.WrongGuessPodHours))
			}
			if slices.Sort(got); !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}
