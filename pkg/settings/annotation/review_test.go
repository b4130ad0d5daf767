package annotation

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"knative.dev/serving/pkg/apis/autoscaling"
)

// review is some annotations, and the one Problem that they have.
type review struct {
	set  values
	kind Kind
	want string // Empty for no Problem.
}

func checkReviews(t *testing.T, reviews map[string]review) {
	t.Helper()
	for name, tc := range reviews {
		got := Review(prefixed(tc.set), 10, DefaultCluster())
		if tc.want == "" && len(got) == 0 {
			continue
		}
		if tc.want == "" || len(got) != 1 || got[0].Kind != tc.kind || !strings.Contains(got[0].Message, tc.want) {
			t.Errorf("%s: got %q, want one of kind %d with %q", name, got, tc.kind, tc.want)
		}
	}
}

func TestReview(t *testing.T) {
	checkReviews(t, map[string]review{
		"clean":                     {set: values{"class": Class, "scale-buffer": "2", "minScale": "1", "min-scale": "1"}},
		"another class's own":       {set: values{"class": "keda", "metric": "lag", "prometheus-query": "up", "panic-window-percentage": "5"}},
		"a boost on the KPA":        {set: values{"startup-cpu-boost": "2x", "startup-cpu-boost-hold": "5s"}},
		"a bad boost on the KPA":    {values{"startup-cpu-boost": "2"}, BadValue, `"3x"`},
		"our key on the KPA":        {values{"scale-buffer": "two"}, NoEffect, `Set autoscaling.knative.dev/class: "headroom"`},
		"a misspelt key":            {values{"class": Class, "scale-bufer": "2"}, Misspelt, `Did you mean autoscaling.knative.dev/scale-buffer: "2", "20%"`},
		"a misspelt key on the KPA": {values{"min-scal": "2"}, Misspelt, "min-scale"},
		"an unknown key":            {values{"class": Class, "colour": "red"}, NoEffect, "does not know"},
		"a panic key":               {values{"class": Class, "panicWindowPercentage": "5"}, NoEffect, "only the KPA"},
		"two spellings":             {values{"class": Class, "minScale": "1", "min-scale": "2"}, NoEffect, "min-scale is set too"},
		"a target above the limit":  {values{"class": Class, "target": "50"}, NoEffect, "so 10 counts"},
		"utilization off the band":  {values{"class": Class, "scale-range": "30-75", "target-utilization-percentage": "80"}, NoEffect, "52.5%"},
		"a timeout with no buffer":  {values{"class": Class, "scale-buffer-idle-timeout": "1m"}, NoEffect, "without scale-buffer"},
		"a hold with no boost":      {values{"startup-cpu-boost-hold": "1m"}, NoEffect, "without startup-cpu-boost"},
		"a hold past the timeout":   {values{"startup-cpu-boost": "2x", "startup-cpu-boost-hold": "2m", "startup-cpu-boost-timeout": "1m"}, NoEffect, "cut short"},
		"a misspelt class":          {values{"class": "Headroom", "scale-buffer": "2"}, Misspelt, `Did you mean "headroom"?`},
	})
}

func TestNearMisses(t *testing.T) {
	for written, want := range map[string]*key{
		Prefix + "scaleBuffer": keyBuffer, Prefix + "Scale_Buffer": keyBuffer, Prefix + "buffer-scale": keyBuffer,
		Prefix + "scale-rnage": keyRange, Prefix + "scale-dwon-velocity": keyDownVelocity, Prefix + "cllass": keyClass,
		Prefix + "scale-up-dealy": keyUpDelay, Prefix + "target-utilisation-percentage": keyUtilization,
		"autoscaler.knative.dev/class": keyClass, "autoscaling.knative.dev.scale-range": keyRange, "autoscaling.knative.io/min-scale": keyMin,
		"scaling.headroom.dev/scale-buffer": keyBuffer, "serving.knative.dev/scale-buffer": keyBuffer, "scale-buffer": keyBuffer,
		"class": nil, "example.com/scale-buffer": nil, "networking.knative.dev/class": nil, Prefix + "hpa-scale-up-rules": nil,
	} {
		if got := keyMeant(written); got != want {
			t.Errorf("key %s: got %v, want %v", written, got, want)
		}
	}
	for written, want := range map[string]string{
		"headrom": Class, "haedroom": Class, "head-room": Class, "HEADROOM": Class, "headroom.autoscaling.knative.dev": Class,
		"kpa": autoscaling.KPA, "HPA": autoscaling.HPA, "hpa.autoscaling.knative.io": autoscaling.HPA,
		Class: "", autoscaling.KPA: "", autoscaling.HPA: "", "keda": "", "kpa.example.com": "", "": "",
	} {
		if got := classMeant(written); got != want {
			t.Errorf("class %q: got %q, want %q", written, got, want)
		}
	}
}

func TestResolveBoost(t *testing.T) {
	got, errs := ResolveBoost(prefixed(values{"startup-cpu-boost": "3x", "startup-cpu-boost-hold": "10s", "startup-cpu-boost-timeout": "never"}), Defaults{})
	if diff := cmp.Diff(Boost{Factor: 3, Hold: 10 * time.Second}, got); diff != "" || len(errs) != 1 {
		t.Error(diff, errs)
	}
}
