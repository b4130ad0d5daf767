package record

import (
	"strings"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/goal"
)

func TestWhatAGoalLearnedIsStoredInFewBytesAndABadOneCostsNothingElse(t *testing.T) {
	learned := goal.Memory{
		Goal: goal.Goal{Percentile: 95, Wait: 1500 * time.Millisecond}, Rule: goal.Rule{Strategy: 7, Step: 4.25},
		Load: 12.5, Peak: 40, ServiceTime: 250 * time.Millisecond, KeepAlive: 4 * time.Minute, Asleep: true,
	}
	text := Encode(&Record{Replicas: 3, Memory: scaler.Memory{Goal: &learned}}, Clock{})
	if r, err := Decode(text, Clock{}); err != nil || r.Memory.Goal == nil || *r.Memory.Goal != learned || len(text) > 200 {
		t.Fatalf("%s gives %+v, %v", text, r.Memory.Goal, err)
	}
	if r, err := Decode(strings.Replace(text, "12.5", "-1", 1), Clock{}); err != nil || r.Memory.Goal != nil || r.Replicas != 3 {
		t.Errorf("a negative load gives %+v, %v", r, err)
	}
}
