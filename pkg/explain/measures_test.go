package explain

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

func TestEachMeasureIsShownAndTheWinnerMarked(t *testing.T) {
	var settings scaler.Settings
	settings.Sizing, settings.Lifecycle.BurstCapacity = demand.Sizing{Capacity: 10, Target: 10, Window: time.Minute}, -1
	extra := []observe.Measure{{Name: "waiting", Target: 4}, {Name: "memory", Unit: observe.Bytes, Target: 1 << 30}, {Name: "cache", Target: 0.8}}
	settings.Sizing.Extra = extra
	usages := []observe.Usage{
		{Used: 17, Measured: 3},
		{Used: 3 << 29, Measured: 3},
		{Fault: observe.Fault{Reason: observe.GaugeUnreadable, Text: "it is NaN"}},
	}
	f := Facts{Settings: settings, World: scaler.World{Ready: 3}}
	sc := scaler.New(0, settings, 3)
	sc.Resume(0, scaler.Found{Phase: lifecycle.Active, Initialized: true})
	for now := time.Second; now < 3*time.Minute; now += time.Second {
		sc.Report(now, observe.Report{Source: "activator", Concurrency: 8})
		for i, m := range extra {
			sc.Measured(now, m, usages[i])
		}
		m := &scaler.Member{Scaler: sc, World: f.World}
		new(scaler.Service).Step(now, &scaler.Snapshot{Members: []*scaler.Member{m}})
		f.Plan = m.Plan
	}

	r := Revision{Name: "model", Mode: Live, Rule: string(f.Plan.Reason), Decision: f.Decision(), Pods: Pods{Ready: 3}}
	r.Decision.Steps = f.Steps()
	want := `model: 5 pods, decided by waiting
       1  8 requests in flight: 1 pod needed, at 10 a pod
       2  memory is 1536Mi across 3 pods: 2 pods needed, at 1024Mi a pod
       3  cache has no reading: 3 pods kept, as a pod with no reading counts as busy
  >    5  waiting is 17 across 3 pods: 5 pods needed, at 4 a pod
  Pods:    3 ready
  Data:    current; it is NaN, so the count will not fall
`
	if diff := cmp.Diff(want, (&Answer{Revisions: []Revision{r}}).Text(time.UTC, false)); diff != "" {
		t.Errorf("text (-want +got):\n%s", diff)
	}
	var got []string
	for _, m := range r.Decision.Measures {
		got = append(got, fmt.Sprint(m.Name, " ", m.Value != nil, m.Demand, m.Wins))
	}
	if diff := cmp.Diff([]string{"concurrency true 1 false", "waiting true 5 true", "memory true 2 false", "cache false 3 false"}, got); diff != "" {
		t.Errorf("measures (-want +got):\n%s", diff)
	}
}
