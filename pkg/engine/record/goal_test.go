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
		Goal: goal.Goal{Percentile: 95, Limit: 1500 * time.Millisecond}, Rule: goal.Rule{Span: 200, Margin: 1.25, HoldsLong: true},
		Load: 12.5, Peak: 40, ServiceTime: 250 * time.Millisecond, KeepAlive: 4 * time.Minute, Asleep: true,
	}
	text := Encode(&Record{Replicas: 3, Memory: scaler.Memory{Goal: &learned}}, Clock{})
	if r, err := Decode(text, Clock{}); err != nil || r.Memory.Goal == nil || *r.Memory.Goal != learned || len(text) > 220 {
		t.Fatalf("%s gives %+v, %v", text, r.Memory.Goal, err)
	}
	if r, err := Decode(strings.Replace(text, "12.5", "-1", 1), Clock{}); err != nil || r.Memory.Goal != nil || r.Replicas != 3 {
		t.Errorf("a negative load gives %+v, %v", r, err)
	}
}

func TestALatencyGoalIsStoredWithItsPressure(t *testing.T) {
	learned := goal.Memory{
		Goal: goal.Goal{Percentile: 99, Limit: time.Second, Latency: true, Of: `first_token{model="a"}`}, Rule: goal.Rule{Pods: 4.5, Slots: 2.25, Patient: true},
		Pressure: goal.Pressure{Limit: 0.0125, Floor: 0.005, Reach: goal.Within},
	}
	text := Encode(&Record{Memory: scaler.Memory{Goal: &learned}}, Clock{})
	if r, err := Decode(text, Clock{}); err != nil || r.Memory.Goal == nil || *r.Memory.Goal != learned {
		t.Errorf("%s gives %+v, %v", text, r.Memory.Goal, err)
	}
}

func TestANumberedRuleMeansWhatItDid(t *testing.T) {
	for numbers, want := range map[string]*goal.Rule{
		`"strategy":0,"step":6.5`:  {Pods: 9},
		`"strategy":15,"step":12`:  {Pods: 360, Patient: true},
		`"strategy":5,"step":7`:    {Span: 40, Margin: 3, HoldsLong: true},
		`"strategy":24,"step":1`:   {Span: 100, Trend: true, Patient: true},
		`"strategy":28,"step":1`:   nil,
		`"strategy":-1,"step":1`:   nil,
		`"strategy":1,"step":12.5`: nil,
	} {
		r, err := Decode(`{"v":1,"replicas":1,"goal":{"waitNanos":1,`+numbers+`}}`, Clock{})
		if got := r.Memory.Goal; err != nil || (got == nil) != (want == nil) || got != nil && got.Rule != *want {
			t.Errorf("%s gives %+v, %v, want %+v", numbers, got, err, want)
		}
	}
}
