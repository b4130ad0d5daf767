package annotation

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// pairs reads "key=value key=value".
func pairs(text string) map[string]string {
	all := map[string]string{}
	for pair := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(pair, "=")
		all[Prefix+key] = value
	}
	return all
}

func beneath(namespace, cluster map[string]string) Cluster {
	c := DefaultCluster()
	c.Defaults = Defaults{Namespace: namespace, Cluster: cluster}
	return c
}

func TestTheNearestSettingWins(t *testing.T) {
	for name, c := range map[string]struct {
		own, namespace, cluster string
		unlimited               bool
		// same is annotations of its own that give the same settings.
		same, inherited, failure string
	}{
		"each key by itself": {
			own: "min-scale=1", namespace: "min-scale=2 scale-buffer=3", cluster: "scale-buffer=4 max-scale=9",
			same: "min-scale=1 scale-buffer=3 max-scale=9", inherited: "namespace scale-buffer=3, cluster max-scale=9",
		},
		"an old spelling":           {own: "minScale=1", namespace: "min-scale=2", same: "min-scale=1"},
		"Serving's empty metric":    {own: "metric=", cluster: "metric=rps", same: "metric=rps", inherited: "cluster metric=rps"},
		"a floor over a default":    {own: "min-scale=5", namespace: "max-scale=2", same: "min-scale=5 max-scale=5", inherited: "namespace max-scale=2"},
		"a ceiling under a default": {namespace: "max-scale=2", cluster: "min-scale=5", same: "min-scale=2 max-scale=2", inherited: "namespace max-scale=2, cluster min-scale=5"},
		"one goal hides the other":  {own: "target-latency=mean=1s", namespace: "target-wait=p95=1s", same: "target-latency=mean=1s"},
		"a band hides a goal":       {own: "scale-range=30-70", cluster: "target-wait=p95=1s", same: "scale-range=30-70"},
		"a goal hides a band":       {own: "target-wait=p95=1s", namespace: "scale-range=30-70 metric=rps", same: "target-wait=p95=1s"},
		"a goal that cannot apply":  {namespace: "target-wait=p95=1s", unlimited: true},
		"a buffer for its timeout": {
			own: "scale-buffer-idle-timeout=5m", namespace: "scale-buffer=1", same: "scale-buffer-idle-timeout=5m scale-buffer=1", inherited: "namespace scale-buffer=1",
		},
		"a default that does nothing here": {cluster: "scale-buffer-idle-timeout=5m", same: "scale-buffer-idle-timeout=5m", inherited: "cluster scale-buffer-idle-timeout=5m"},
		"a bad default": {
			namespace: "max-scale=1O", cluster: "max-scale=20", same: "max-scale=20", inherited: "cluster max-scale=20",
			failure: `The namespace's default autoscaling.knative.dev/max-scale: "1O" is not valid`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			slots := int64(4)
			if c.unlimited {
				slots = 0
			}
			got := Resolve(NewPodAutoscaler(pairs(c.own), slots), beneath(pairs(c.namespace), pairs(c.cluster)), nil)
			if diff := cmp.Diff(Resolve(NewPodAutoscaler(pairs(c.same), slots), DefaultCluster(), nil).Settings, got.Settings); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			var inherited []string
			for _, d := range got.Inherited {
				inherited = append(inherited, fmt.Sprintf("%s %s=%s", d.Source, d.Key, d.Value))
			}
			if text := strings.Join(inherited, ", "); text != c.inherited {
				t.Errorf("it inherits %q, want %q", text, c.inherited)
			}
			if problems := slices.Concat(got.Errors, got.Warnings); (len(problems) > 0) != (c.failure != "") || !strings.Contains(fmt.Sprint(problems), c.failure) {
				t.Errorf("the problems are %v, want %q", problems, c.failure)
			}
		})
	}
}

func TestADefaultThatTurnsBadKeepsItsLastGoodValue(t *testing.T) {
	pa := NewPodAutoscaler(nil, 0)
	before := Resolve(pa, beneath(pairs("min-scale=2 scale-buffer=1"), pairs("min-scale=0")), nil)
	after := Resolve(pa, beneath(pairs("min-scale=two scale-buffer=-"), pairs("min-scale=0")), before.Good)
	if diff := cmp.Diff(before.Settings, after.Settings); diff != "" || len(after.Errors) != 2 {
		t.Errorf("the errors are %v, and the settings (-before +after):\n%s", after.Errors, diff)
	}
	if removed := Resolve(pa, beneath(nil, nil), after.Good); removed.Settings.Policy.Min != 0 || removed.Good != nil {
		t.Errorf("once it is removed, the floor is %d, and it keeps %v", removed.Settings.Policy.Min, removed.Good)
	}
}

func TestOnlyADefaultShadowTriesPrewarming(t *testing.T) {
	for _, c := range []struct {
		own, namespace string
		shadowed, warm bool
	}{
		{"", "headroom-shadow=true", true, true},
		{"", "headroom-shadow=true prewarm=false", true, false},
		{"headroom-shadow=true", "", true, false},
		{"headroom-shadow=false", "headroom-shadow=true", false, false},
	} {
		own, cluster := pairs(c.own), beneath(pairs(c.namespace), nil)
		shadowed := Shadowed(own, cluster.Defaults)
		cluster.Defaults = cluster.Defaults.ForShadow(own)
		if warm := Resolve(NewPodAutoscaler(own, 0), cluster, nil).Settings.Prewarm; shadowed != c.shadowed || warm != c.warm {
			t.Errorf("%+v: shadowed %v, pre-warmed %v", c, shadowed, warm)
		}
	}
}

func TestReviewDefaults(t *testing.T) {
	for written, want := range map[string]string{
		"scale-buffer-idle-timeout=5m target-wait=p95=1s headroom-shadow=true": "",
		"class=headroom":                      "cannot be a default",
		"min-scale=3 max-scale=2":             "is more than max-scale, 2",
		"headroom-shadow=maybe":               "neither true nor false",
		"scale-bufer=2":                       "Did you mean",
		"panic-window-percentage=10":          "only the KPA honours it",
		"scale-range=30-70 target-wait=p95=1": "cannot be combined",
	} {
		if got := ReviewDefaults(pairs(written)); (len(got) == 0) != (want == "") || len(got) > 1 || !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("%s: got %v, want %q", written, got, want)
		}
	}
}

// The webhook refuses what Review calls a bad value, so a default that caused one would block a tenant's deploy.
func TestNoDefaultMakesARevisionsOwnSettingsBad(t *testing.T) {
	settings := rapid.SliceOfN(rapid.SampledFrom(strings.Fields(`min-scale=3 min-scale=x max-scale=2 metric=cpu metric=rps metric=x target=5 scale-range=30-70
		scale-range=x target-wait=p95=1s target-wait=x target-latency=mean=1s scale-buffer=2 scale-buffer=x class=x startup-cpu-boost=x headroom-shadow=x`)), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		draw := func(name string) map[string]string { return pairs(strings.Join(settings.Draw(t, name), " ")) }
		own, c := draw("own"), beneath(draw("namespace"), draw("cluster"))
		own[Prefix+"class"] = Class
		slots := rapid.Int64Range(0, 1).Draw(t, "slots")
		bad := func(p Problem) bool { return p.Kind == BadValue }
		if with := Review(own, slots, c); slices.ContainsFunc(with, bad) && !slices.ContainsFunc(Review(own, slots, DefaultCluster()), bad) {
			t.Fatalf("the defaults cause %v", with)
		}
	})
}
