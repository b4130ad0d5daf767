//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

const (
	recordAnnotation = "scaling.headroom.dev/record"
	// survivingDelay outlasts the failovers. On a slow machine it ends sooner than they do, and proves less.
	survivingDelay = 55 * time.Second
)

// storedRecord is the part of a Deployment's record that tests wait for.
type storedRecord struct {
	Version       int `json:"v"`
	Replicas      int
	Settings      map[string]string
	Demand        int
	ServiceMicros int
	// Goal is where the last release stores what is now in Pursuit.
	Goal, Capacity json.RawMessage
	Pursuit        struct {
		Rule     json.RawMessage
		Pressure float64
	}
	Highs struct{ Past []json.RawMessage }
}

func waitRecord(r *rig.Rig, revision *rig.Revision, what string, done func(storedRecord) bool) {
	r.T.Helper()
	r.Eventually(what, func() error {
		deployment, err := r.Kube.AppsV1().Deployments(r.Namespace).Get(r.Ctx, revision.DeploymentName(), metav1.GetOptions{})
		r.Must(err)
		var record storedRecord
		if text := deployment.Annotations[recordAnnotation]; json.Unmarshal([]byte(text), &record) != nil || !done(record) {
			return fmt.Errorf("the record is %q", text)
		}
		return nil
	})
}

// memories is Services whose counts are right only for a controller that knows their past.
type memories struct {
	// burst wants four pods and has spent its velocity on the second. Forgetting that allows a third.
	burst *rig.Service
	// delayed had load for two pods until loadEnded. Forgetting when would start the delay again.
	delayed   *rig.Service
	loadEnded time.Time
	// banded holds a demand of one under a floor of two, with a load that is in the band for either.
	// Forgetting takes the two pods to be the demand.
	banded *rig.Service
	// spoiled has one pod for a buffer whose annotation has since gone bad. Forgetting it leaves none.
	spoiled *rig.Service
	// aimed has a wait goal, and a load that takes three pods. Forgetting those leaves fewer for a moment.
	aimed *rig.Service
	since time.Time
}

func newMemories(r *rig.Rig) *memories {
	one := func(name string) *rig.Builder {
		return r.Service(name).Set("target", "1", "target-utilization-percentage", "100")
	}
	m := &memories{
		burst:   one("burst").Set("scale-up-velocity", "1/1h", "min-scale", "1").Submit(),
		delayed: one("delayed").Set("scale-down-delay", survivingDelay.String(), "min-scale", "1", "max-scale", "2").Submit(),
		banded:  r.Service("banded").Set("target", "10", "scale-range", "30-75", "min-scale", "1").Submit(),
		spoiled: r.Service("spoiled").Set("scale-buffer", "1").Submit(),
		aimed:   r.Service("aimed").Concurrency(1).Set("target-wait", "p95=1s", "min-scale", "1", "max-scale", "3", "initial-scale", "3").Submit(),
	}
	for _, svc := range []*rig.Service{m.burst, m.delayed, m.banded, m.spoiled, m.aimed} {
		svc.WaitReady()
	}
	m.aimed.Steady(2.5, time.Second)
	m.burst.Loop(4, "sleep=500ms")
	peak, band := m.delayed.Hold(2), m.banded.Hold(4)
	m.burst.Revision.WaitReplicas(2)
	m.delayed.Revision.WaitReplicas(2)
	peak.WaitServed(2)
	m.loadEnded = time.Now()
	peak.Set(0)

	waitRecord(r, m.spoiled.Revision, "the buffer in the record", func(s storedRecord) bool { return len(s.Settings) > 0 })
	resume := pausePods(r, r.ReadyPodsOf(rig.SystemNamespace, "headroom-webhook")...)
	m.spoiled.Revision.Annotate("scale-buffer", "two") // The webhook fails open.
	resume()
	m.spoiled.Revision.WaitCondition("SettingsValid", corev1.ConditionFalse)

	m.banded.Revision.Annotate("min-scale", "2")
	waitRecord(r, m.banded.Revision, "two pods for a demand of one", func(s storedRecord) bool { return s.Replicas == 2 && s.Demand == 1 })
	band.Set(7)
	waitRecord(r, m.delayed.Revision, "the start of the delay", func(s storedRecord) bool { return len(s.Highs.Past) > 0 })
	m.since = time.Now()
	return m
}

// check is called once both controllers have been lost and replaced.
func (m *memories) check(r *rig.Rig, lost time.Time) {
	m.banded.Revision.Annotate("min-scale", "1")
	m.banded.Revision.WaitReplicas(1)

	r.Eventually("the end of the delay", func() error { return rig.Equal(m.delayed.Revision.History().Last(), 1) })
	history := m.delayed.Revision.History()
	fell := history[len(history)-1].At
	r.Logf("MEASURED a delay of %s ended %s after the load", survivingDelay, fell.Sub(m.loadEnded).Round(time.Millisecond))
	if fell.Before(m.loadEnded.Add(survivingDelay)) || !fell.Before(lost.Add(survivingDelay)) {
		r.T.Errorf("the load ended at %s and the controllers were lost at %s, but it asked for %s", m.loadEnded.UTC(), lost.UTC(), history)
	}

	waitRecord(r, m.aimed.Revision, "a rule in the record", func(s storedRecord) bool { return s.Pursuit.Rule != nil })
	// banded has shrunk, so the new leader has listened for long enough to do the same to others.
	for svc, want := range map[*rig.Service]int{m.burst: 2, m.spoiled: 1, m.aimed: 3} {
		if history := svc.Revision.History().Since(m.since); !slices.Equal(history.Counts(), []int{want}) {
			r.T.Errorf("%s asked for %s, want %d throughout", svc.Name, history, want)
		}
	}
	if reason := m.spoiled.Revision.WaitCondition("Decided", corev1.ConditionTrue).Reason; reason != "Buffer" {
		r.T.Errorf("spoiled is decided by %s, want its last good Buffer", reason)
	}
}
