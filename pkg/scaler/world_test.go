package scaler_test

import (
	"errors"
	"math"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	asconfig "knative.dev/serving/pkg/autoscaler/config"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// world is the least cluster that a scenario needs: one activator, and pods
// that start after a while. It moves in whole seconds.
type world struct {
	annotations, cluster map[string]string
	facts                map[string]bool
	concurrency          int32
	// found is the ready pods at the start; below 0, the Revision is new.
	found, room, unready int32
	startTime            time.Duration

	load, rate, arrived float64
	// tracked is set while the activator reports; announced, until its first report.
	tracked, announced bool

	now, proxySince time.Duration
	scaler          *scaler.Scaler
	plan            scaler.Plan
	// readyAt has an entry for each pod.
	readyAt []time.Duration
	// complete is set once the Deployment has had all of its pods ready.
	complete bool
	rises    int
	metrics  metricsServer
	app      appGauge
	succession
}

func newWorld() *world {
	return &world{
		annotations: map[string]string{"autoscaling.knative.dev/class": annotation.Class},
		cluster:     map[string]string{"container-concurrency-target-percentage": "100", "allow-zero-initial-scale": "true"},
		facts:       map[string]bool{"unrouted": false, "quota": false, "unheard": false, "unwell": false, "hung": false, "bypassed": false, "unscrapable": false, "crashing": false, "exit-hidden": false, "sleep-unheard": false, "record-lagging": false, "probe-failing": false, "no-metrics-api": false},
		concurrency: 1, found: -1, room: math.MaxInt32, startTime: 10 * time.Second,
	}
}

func (w *world) settings() (scaler.Settings, error) {
	config, err := asconfig.NewConfigFromMap(w.cluster)
	if err != nil {
		return scaler.Settings{}, err
	}
	r := annotation.Resolve(&v1alpha1.PodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Annotations: w.annotations},
		Spec:       v1alpha1.PodAutoscalerSpec{ContainerConcurrency: int64(w.concurrency)},
	}, annotation.Cluster{Autoscaler: config, ProgressDeadline: 10 * time.Minute}, nil)
	r.Settings.SleepUnheard = w.facts["sleep-unheard"]
	if len(r.Errors) > 0 {
		return r.Settings, errors.New(r.Errors[0].Message)
	}
	return r.Settings, nil
}

func (w *world) configure() error {
	if w.scaler == nil {
		return nil
	}
	s, err := w.settings()
	w.scaler.Configure(s)
	return err
}

func (w *world) begin() error {
	if w.scaler != nil {
		return nil
	}
	s, err := w.settings()
	if w.found < 0 {
		w.scaler = scaler.New(0, s, s.Policy.Initial)
		w.resize(s.Policy.Initial)
		return err
	}
	w.scaler, w.readyAt = scaler.New(0, s, w.found), make([]time.Duration, w.found)
	phase := lifecycle.Active
	if w.found == 0 {
		phase = lifecycle.Inactive
	}
	w.scaler.Resume(0, scaler.Found{Phase: phase, Initialized: true})
	return err
}

func (w *world) setLoad(requests float64) {
	w.arrived += max(0, requests-w.load)
	w.load = requests
}

func (w *world) ready() (n int32) {
	for _, at := range w.readyAt {
		if at <= w.now && !w.facts["crashing"] {
			n++
		}
	}
	return max(0, min(n, w.room)-w.unready)
}

func (w *world) resize(pods int32) {
	for len(w.readyAt) < int(pods) {
		w.readyAt = append(w.readyAt, w.now+w.startTime)
	}
	w.readyAt = w.readyAt[:pods]
}

func (w *world) report(concurrency, requests float64) {
	if !w.facts["unheard"] && !w.facts["hung"] {
		report := observe.Report{Source: "activator", Concurrency: concurrency, Requests: requests}
		w.scaler.Report(w.now, report)
		if w.standby != nil {
			w.standby.Report(w.now, report)
		}
	}
}

// second lets a second pass, with the reports and the scrape that end it.
func (w *world) second() {
	w.now += time.Second
	proxied, direct := observe.Scrape{Concurrency: w.load, Requests: w.arrived + w.rate}, observe.Scrape{}
	if w.arrived = 0; w.plan.Serve || w.facts["bypassed"] {
		proxied, direct = direct, proxied
	}
	if w.announced {
		w.report(max(0, proxied.Concurrency-1), max(0, proxied.Requests-1))
	} else if w.tracked {
		w.report(proxied.Concurrency, proxied.Requests)
	}
	w.tracked, w.announced = w.tracked && (w.announced || proxied.Concurrency > 0), false

	direct.ProxiedConcurrency, direct.ProxiedRequests = proxied.Concurrency, proxied.Requests
	if w.concurrency > 0 {
		direct.ProxiedConcurrency = min(proxied.Concurrency, float64(w.ready()*w.concurrency))
	}
	if direct.Asked, direct.Answered = w.ready(), w.ready(); w.facts["unscrapable"] {
		direct = observe.Scrape{Asked: w.ready()}
	}
	if w.plan.ScrapeEvery > 0 {
		w.scaler.Scraped(w.now, direct)
	}
	w.measure()
	w.readGauges()
	if w.plan.Probe && !w.facts["probe-failing"] {
		w.scaler.Probed(w.now, w.now-w.proxySince)
	}
	w.step()
}

// step decides, and carries out the plan.
func (w *world) step() {
	if w.load > 0 && !w.tracked && !w.plan.Serve && !w.facts["bypassed"] {
		w.tracked, w.announced = true, true
		w.report(1, 1)
	}
	seen := scaler.World{Ready: w.ready(), Unrouted: w.facts["unrouted"], Unheard: w.facts["unheard"], Unwell: w.facts["unwell"]}
	if seen.Placed = min(w.scaler.Replicas(), w.room); w.scaler.Replicas() > w.room {
		if seen.Shortage = rollout.NoNode; w.facts["quota"] {
			seen.Shortage = rollout.NoQuota
		}
	}
	w.complete = w.complete || seen.Ready == w.scaler.Replicas()
	seen.Incomplete, seen.ExitHidden = !w.complete, w.facts["exit-hidden"]
	seen.Starting, seen.StartTime = max(seen.Placed-seen.Ready, 0), w.startTime
	w.plan = alone(w.scaler, w.now, seen)
	if w.plan.Serve {
		w.proxySince = w.now
	}
	if w.plan.Replicas > w.scaler.Replicas() {
		w.rises++
	}
	w.scaler.Scaled(w.now, w.plan.Replicas)
	w.resize(w.plan.Replicas)
	w.follow(seen)
}

// alone steps a Service of one.
func alone(s *scaler.Scaler, now time.Duration, w scaler.World) scaler.Plan {
	m := &scaler.Member{Scaler: s, World: w}
	new(scaler.Service).Step(now, &scaler.Snapshot{Members: []*scaler.Member{m}})
	return m.Plan
}
