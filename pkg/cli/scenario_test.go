package cli

import (
	"io"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

func TestAHistoryThatBeginsUnderLoadBeginsWithPods(t *testing.T) {
	// One request a second, each of 7 s.
	var requests []trace.Request
	for second := range 600 {
		requests = append(requests, trace.Request{Arrival: time.Duration(second) * time.Second, Duration: 7 * time.Second})
	}
	for name, c := range map[string]struct {
		args []string
		ago  time.Duration
		want int32
	}{
		"under load":   {ago: 24 * time.Hour, want: 4},
		"asleep":       {ago: 20 * time.Hour, want: 0},
		"given --pods": {[]string{"--pods=0"}, 24 * time.Hour, 0},
	} {
		var f scenarioFlags
		cmd := &cobra.Command{}
		cmd.SetErr(io.Discard)
		f.addTo(cmd)
		if err := cmd.ParseFlags(c.args); err != nil {
			t.Fatal(err)
		}
		if f.startWarm(cmd, &trace.Trace{Requests: requests, Start: time.Now().Add(-c.ago)}, demand.Sizing{Target: 2}); f.pods != c.want {
			t.Errorf("%s: got %d pods, want %d", name, f.pods, c.want)
		}
	}
}
