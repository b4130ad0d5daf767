package annotation

import (
	"strings"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

func TestRolloutKeysAreReadAsTyped(t *testing.T) {
	surge := func(extra rules.Buffer) rollout.Policy {
		return rollout.Policy{Surge: rollout.Surge{Limited: true, Extra: extra}}
	}
	for _, c := range []struct {
		key, value string
		want       rollout.Policy
		problem    string
	}{
		{key: "rollout", value: "warm"},
		{key: "rollout", value: " Cold", want: rollout.Policy{Cold: true}},
		{key: "rollout", value: "hot", problem: "neither warm nor cold"},
		{key: "rollout-max-surge", value: "0", want: surge(rules.Buffer{})},
		{key: "rollout-max-surge", value: "2 Pods", want: surge(rules.Buffer{Pods: 2})},
		{key: "rollout-max-surge", value: "25 ％", want: surge(rules.Buffer{Percent: 25})},
		{key: "rollout-max-surge", value: "-1", problem: "must be from 0"},
		{key: "rollout-max-surge", value: "", problem: "a number is missing"},
		{key: "rollout-keep-previous", value: "10 minutes", want: rollout.Policy{KeepPrevious: 10 * time.Minute}},
		{key: "rollout-keep-previous", value: "0"},
		{key: "rollout-keep-previous", value: "48h", problem: "rollout-keep-previous"},
		{key: "scale-scope", value: "Service", want: rollout.Policy{Totals: true}},
		{key: "scale-scope", value: "namespace", problem: "neither revision nor service"},
	} {
		r := Resolve(NewPodAutoscaler(map[string]string{Prefix + c.key: c.value}, 1), DefaultCluster(), nil)
		var problem string
		for _, p := range r.Errors {
			problem += p.String()
		}
		if r.Settings.Rollout != c.want || !strings.Contains(problem, c.problem) || (problem == "") != (c.problem == "") {
			t.Errorf("%s: %q gives %+v, and the error %q", c.key, c.value, r.Settings.Rollout, problem)
		}
	}
}
