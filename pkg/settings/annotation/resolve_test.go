package annotation

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// values is annotations by key without Prefix.
type values = map[string]string

func prefixed(v values) map[string]string {
	annotations := map[string]string{}
	for name, value := range v {
		annotations[Prefix+name] = value
	}
	return annotations
}

func newPA(cc int64, v values) *v1alpha1.PodAutoscaler {
	return NewPodAutoscaler(prefixed(v), cc)
}

func resolve(cc int64, v values) Resolved { return Resolve(newPA(cc, v), DefaultCluster(), nil) }

var approx = cmpopts.EquateApprox(1e-12, 0)

func TestDefaults(t *testing.T) {
	want := Resolved{Settings: scaler.Settings{
		Sizing:    demand.Sizing{Capacity: 100, Target: 70, Window: time.Minute, Learn: true},
		Policy:    rules.Policy{Initial: 1, UpRate: 1000, DownRate: 2},
		Lifecycle: lifecycle.Config{Grace: 30 * time.Second, ProgressDeadline: 10 * time.Minute, BurstCapacity: 211, ActivatorCapacity: 100},
	}}
	if diff := cmp.Diff(want, resolve(0, values{"class": Class, "metric": ""}), approx); diff != "" {
		t.Error(diff)
	}
}

func TestEveryKey(t *testing.T) {
	good := values{
		"metric": "rps", "scale-buffer": "2, 20%", "scale-buffer-idle-timeout": "10m", "scale-range": "30-75",
		"scale-up-velocity": "4/15s", "scale-down-velocity": "disabled", "scale-up-delay": "30s", "learn-capacity": "false",
	}
	pa := newPA(5, values{
		"minScale": "2", "maxScale": "9", "initialScale": "3", "activation-scale": "4", "target": "50",
		"targetUtilizationPercentage": "60", "window": "10s", "scaleDownDelay": "5m", "targetBurstCapacity": "-1",
		"scaleToZeroPodRetentionPeriod": "1m", "startup-cpu-boost": "2x",
	})
	for name, value := range good {
		pa.Annotations[Prefix+name] = value
	}
	pa.Annotations["serving.knative.dev/progress-deadline"] = "45s"
	pa.Spec.Reachability = v1alpha1.ReachabilityUnreachable
	c := DefaultCluster()
	c.Autoscaler.MaxScaleLimit, c.Autoscaler.EnableScaleToZero = 50, false

	want := Resolved{Good: good, Boost: Boost{Factor: 2}, Settings: scaler.Settings{
		Sizing: demand.Sizing{Metric: observe.RPS, Capacity: 50, Target: 30, Slots: 5, Window: 10 * time.Second},
		Policy: rules.Policy{
			Min: 2, Max: 9, Limit: 50, Initial: 3, Activation: 4, KeepOne: true,
			Range:   rules.Range{Low: .3, High: .75, Aim: .6},
			Buffer:  rules.Buffer{Pods: 2, Percent: 20, IdleTimeout: 10 * time.Minute},
			UpDelay: 30 * time.Second, DownDelay: 5 * time.Minute,
			Up:     rules.Velocity{Rules: []rules.Rule{{Amount: 4, Period: 15 * time.Second}}},
			Down:   rules.Velocity{Disabled: true},
			UpRate: 1000, DownRate: 2,
		},
		Lifecycle: lifecycle.Config{
			Grace: 30 * time.Second, Retention: time.Minute, ProgressDeadline: 45 * time.Second, BurstCapacity: -1, BurstCapacitySet: true, ActivatorCapacity: 100,
		},
	}}
	if diff := cmp.Diff(want, Resolve(pa, c, nil), approx); diff != "" {
		t.Error(diff)
	}
}

func TestBadKeyFallsBackAlone(t *testing.T) {
	lastGood := values{"scale-buffer": "3", "scale-range": "corrupt", "scale-up-delay": "1m"}
	got := Resolve(newPA(1, values{"scale-buffer": "two", "scale-range": "30", "target": "NaN", "min-scale": "2", "max-scale": "5"}),
		DefaultCluster(), lastGood)

	want := resolve(1, values{"scale-buffer": "3", "min-scale": "2", "max-scale": "5"})
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(Resolved{}, "Errors")); diff != "" {
		t.Error(diff)
	}
	var bad []string
	for _, p := range got.Errors {
		bad = append(bad, strings.TrimPrefix(p.Key, Prefix)+"="+p.Value)
	}
	if diff := cmp.Diff([]string{"scale-buffer=two", "scale-range=30", "target=NaN"}, bad); diff != "" {
		t.Error(diff)
	}
}

func TestPodAutoscalerFor(t *testing.T) {
	var svc servingv1.Service
	cc := int64(4)
	svc.Spec.Template.Spec.ContainerConcurrency = &cc
	svc.Spec.Template.Annotations = prefixed(values{"scale-buffer": "1"})
	if diff := cmp.Diff(resolve(4, values{"scale-buffer": "1"}), Resolve(PodAutoscalerFor(&svc), DefaultCluster(), nil)); diff != "" {
		t.Error(diff)
	}
}

func TestPrewarmIsOnOnlyWithAGoalOrWhenAskedFor(t *testing.T) {
	for _, c := range []struct {
		annotations values
		want        bool
		errors      int
	}{
		{values{}, false, 0}, {values{"prewarm": " Yes "}, true, 0}, {values{"prewarm": "daily"}, false, 1},
		{values{"target-wait": "p95=1s"}, true, 0}, {values{"target-latency": "mean=1s", "prewarm": "false"}, false, 0},
	} {
		if r := resolve(1, c.annotations); r.Settings.Prewarm != c.want || len(r.Errors) != c.errors {
			t.Errorf("%v gives %+v", c.annotations, r)
		}
	}
}

func TestLearningIsOnUnlessItIsTurnedOff(t *testing.T) {
	for _, value := range []string{"true", "false", " False "} {
		if r := resolve(0, values{"learn-capacity": value}); r.Settings.Sizing.Learn != (value == "true") || len(r.Errors)+len(r.Warnings) > 0 {
			t.Errorf("%q gives %+v", value, r)
		}
	}
	if r := resolve(0, values{"learn-capacity": "never"}); !r.Settings.Sizing.Learn || len(r.Errors) != 1 {
		t.Errorf("a bad value gives %+v", r)
	}
	if r := resolve(0, values{"learn-capacity": "true", "metric": "cpu"}); r.Settings.Sizing.Learn || len(r.Warnings) != 1 {
		t.Errorf("beside cpu it gives %+v", r)
	}
}
