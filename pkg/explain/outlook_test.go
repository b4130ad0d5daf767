package explain

import (
	"strings"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
)

func TestDemandSaysWhatItBelieves(t *testing.T) {
	var f Facts
	f.Settings.Sizing = demand.Sizing{Capacity: 1, Target: 0.7, Slots: 1, Window: time.Minute}
	f.Plan.Load = demand.Estimate{Newest: 40, Mean: 1, Passing: 35, Need: 5, Pods: 5, Outlook: demand.Outlook{
		ServiceTime: 1512 * time.Millisecond, StartTime: 30 * time.Second, Starting: 4, Waiting: 39, Queue: demand.Growing,
	}}
	got := f.Steps()[0].Text
	for _, want := range []string{"(39 waiting, and the queue is growing): 5 pods needed", "; requests take 1.5 s, pods start in 30 s, 4 pods are on their way"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}
