package explain

import (
	"strings"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/prewarm"
)

func TestWhatIsExpected(t *testing.T) {
	const s = time.Second
	for want, e := range map[string]prewarm.Expectation{
		"expects a call at 14:32:05, going by the last 11; a pod starts at 14:31:40":                 {At: 125 * s, Start: 100 * s, Pods: 1, Seen: 11},
		"expects a call at 14:30:05, going by 3 of the last 4; it has wanted a pod since 14:29:40":   {At: 5 * s, Start: -20 * s, Pods: 1, Seen: 3, Missed: 1},
		"expects a rush at Jan 3 08:30:00, going by the last 2; 12 pods start at Jan 3 08:25:00":     {What: prewarm.Rush, At: 64800 * s, Start: 64500 * s, Pods: 12, Seen: 2},
		"expects another call by 14:33:00, going by 9 of the last 14 pauses; a pod stays until then": {What: prewarm.Return, At: 180 * s, Pods: 1, Seen: 9, Missed: 5},
		"no call or rush has come regularly so far":                                                  {},
	} {
		f := Facts{Origin: time.Date(2027, 1, 2, 14, 30, 0, 0, time.UTC)}
		f.Plan.Forecast = prewarm.Forecast{Next: e, Until: prewarm.Never}
		answer := Answer{Time: f.Origin, Revisions: []Revision{{Mode: Live, Decision: f.Decision()}}}
		if got := answer.Text(time.UTC, false); !strings.Contains(got, "\n  Prewarm: "+want+"\n") {
			t.Errorf("got\n%swant %s", got, want)
		}
	}
	if got := new(Facts).Decision().Prewarm; got != nil {
		t.Errorf("with no prewarm it says %+v", got)
	}
}
