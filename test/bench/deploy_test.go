//go:build e2e

package bench

import (
	"fmt"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// deployCase is a Service under a steady load of one-second requests, whose pods start in 10 s.
type deployCase struct {
	name        string
	slots       int64
	rate        float64
	pods, room  int
	annotations []string
	// gradual is Serving's rollout-duration.
	gradual string
	crashes bool
}

var deployCases = []deployCase{
	{name: "Roomy", slots: 4, rate: 21, pods: 8},
	{name: "Spares", slots: 1, rate: 1.3, pods: 2, room: 5, annotations: []string{"scale-buffer", "2"}},
	{name: "Full", slots: 4, rate: 13, pods: 5, room: 6, annotations: []string{"rollout-max-surge", "1"}, gradual: "6m"},
	{name: "FullAtOnce", slots: 4, rate: 13, pods: 5, room: 6, annotations: []string{"rollout-max-surge", "1"}},
	{name: "NeverStarts", slots: 4, rate: 10, pods: 4, room: 5, crashes: true},
}

// TestDeploy measures what callers meet from an edit of the template until the
// old pods are gone, or for a minute if the new ones crash.
func TestDeploy(t *testing.T) {
	var recording sync.Mutex
	for _, d := range deployCases {
		t.Run(d.name, func(t *testing.T) {
			for _, c := range classes {
				t.Run(c.name, func(t *testing.T) {
					r := rig.New(t)
					r.Timeout = 10 * time.Minute
					calls, took, peak := d.run(r, c)
					var waited time.Duration
					for _, call := range calls {
						waited += call.Waited
					}
					recording.Lock()
					defer recording.Unlock()
					record(r, c, d.name+": requests", float64(len(calls)))
					record(r, c, d.name+": waited over 1 s", float64(calls.WaitedOver(time.Second)))
					record(r, c, d.name+": failed", float64(calls.Failed()))
					record(r, c, d.name+": mean wait (ms)", milliseconds(waited)/float64(len(calls)))
					record(r, c, d.name+": most pods", float64(peak))
					record(r, c, d.name+": took (s)", took.Seconds())
				})
			}
		})
	}
}

func (d *deployCase) run(r *rig.Rig, c class) (calls rig.Calls, took time.Duration, peak int) {
	svc := d.serve(r, c)
	load := svc.Steady(d.rate, time.Second)
	old := svc.Revision
	d.settle(r, old, load)

	stop, began := r.WatchPeakPods(), time.Now()
	svc.Update(func(s *servingv1.Service) {
		template := &s.Spec.Template
		// Only the first Revision needs help to meet its load.
		delete(template.Annotations, "autoscaling.knative.dev/initial-scale")
		if d.crashes {
			app := template.Spec.GetContainer()
			app.Env = append(app.Env, corev1.EnvVar{Name: "START_CRASH", Value: "true"})
		}
	})
	r.Eventually("the end of the deploy", func() error {
		return rig.Equal(len(old.Pods()) == 0 || d.crashes && time.Since(began) > time.Minute, true)
	})
	took = time.Since(began)
	load.Stop()
	return load.Since(began), took, stop()
}

func (d *deployCase) serve(r *rig.Rig, c class) *rig.Service {
	b := r.Service("shop").Concurrency(d.slots).Env("START_DELAY", "10s").Set("class", c.annotation, "window-", "", "initial-scale", fmt.Sprint(d.pods))
	if c == headroom {
		b.Set(d.annotations...)
	}
	if d.room > 0 {
		b.With(r.Room(d.room))
	}
	if d.gradual != "" {
		b.With(func(s *servingv1.Service) {
			metav1.SetMetaDataAnnotation(&s.ObjectMeta, serving.RolloutDurationKey, d.gradual)
		})
	}
	return b.Create()
}

// settle waits until no pod has come or gone, and no request has waited long, for 20 s.
// Pods that are left from a panic at the start do not count as steady.
func (d *deployCase) settle(r *rig.Rig, v *rig.Revision, load *rig.Steady) {
	const quiet = 20 * time.Second
	since, pods := time.Now(), 0
	r.Eventually("a steady state", func() error {
		if now := len(v.Pods()); now != pods || now != v.Replicas() || load.Since(since).WaitedOver(time.Second) > 0 {
			since, pods = time.Now(), now
		}
		return rig.Equal(time.Since(since) > quiet && pods <= d.pods+2 && (d.room == 0 || pods < d.room), true)
	})
	r.Logf("steady at %d pods", pods)
}
