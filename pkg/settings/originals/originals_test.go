package originals

import (
	"encoding/json"
	"maps"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/autoscaler/config/autoscalerconfig"
	"pgregory.net/rapid"

	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

var defaults = &autoscalerconfig.Config{InitialScale: 1}

// annotations reads "min-scale=1 max-scale=2".
func annotations(text string) map[string]string {
	all := map[string]string{}
	for pair := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(pair, "=")
		all[autoscaling.GroupName+"/"+key] = value
	}
	return all
}

func bound(pods int32) override.Bound { return override.Bound{Pods: pods, By: "o"} }

func TestRewrite(t *testing.T) {
	for _, tc := range []struct {
		name, has string
		effect    override.Effect
		want      string
	}{
		{"a floor above activation-scale", "activation-scale=2", override.Effect{Min: bound(3)}, "min-scale=3"},
		{"a floor above the ceiling", "max-scale=2", override.Effect{Min: bound(3)}, "min-scale=2 max-scale=2"},
		{"a cap under everything", "min-scale=4 activation-scale=5 initial-scale=6", override.Effect{Max: bound(3)}, "min-scale=3 max-scale=3 activation-scale=3 initial-scale=3"},
		{"an old spelling", "minScale=2", override.Effect{Min: bound(0)}, "minScale=2 min-scale=0"},
		{"a selector over tighter bounds", "min-scale=1 max-scale=1", override.Effect{AtLeast: bound(0), AtMost: bound(10)}, "min-scale=1 max-scale=1"},
		{"a selector over looser ones", "min-scale=1 max-scale=20", override.Effect{AtLeast: bound(2), AtMost: bound(10)}, "min-scale=2 max-scale=10"},
		{"what the class cannot do", "min-scale=2", override.Effect{StopBy: "o"}, "min-scale=2"},
	} {
		got := Rewrite(annotations(tc.has), &tc.effect, defaults)
		delete(got, Key)
		if diff := cmp.Diff(annotations(tc.want), got); diff != "" {
			t.Errorf("%s:\n%s", tc.name, diff)
		}
	}
}

func TestAnEditDuringAnOverrideOutlastsIt(t *testing.T) {
	held := Rewrite(annotations("min-scale=1 max-scale=5"), &override.Effect{Min: bound(2), Max: bound(50)}, defaults)
	held[autoscaling.MinScaleAnnotationKey] = "8"
	got := Rewrite(held, &override.Effect{}, defaults)
	if diff := cmp.Diff(annotations("min-scale=5 max-scale=5"), got); diff != "" {
		t.Error(diff)
	}
}

func TestACeilingReturnsAsFarAsANewLimitAllows(t *testing.T) {
	held := Rewrite(annotations("max-scale=100"), &override.Effect{Max: bound(2)}, defaults)
	got := Rewrite(held, &override.Effect{}, &autoscalerconfig.Config{MaxScale: 10, MaxScaleLimit: 50})
	if diff := cmp.Diff(annotations("max-scale=50"), got); diff != "" {
		t.Error(diff)
	}
}

func TestWhatCanBeReadOfARecordIsKept(t *testing.T) {
	const maxScale = `"autoscaling.knative.dev/max-scale":{"was":"8","set":"2"}`
	for text, want := range map[string]string{
		"": "2", "[": "2", "null": "2", `{"v":2}`: "2",
		`{"changes":{` + maxScale + `}}`:                                             "8",
		`{"v":1,"changes":{"autoscaling.knative.dev/min-scale":7,` + maxScale + `}}`: "8",
	} {
		held := map[string]string{Key: text, autoscaling.MaxScaleAnnotationKey: "2"}
		if diff := cmp.Diff(annotations("max-scale="+want), Rewrite(held, &override.Effect{}, defaults)); diff != "" || Loss(held) == "" {
			t.Errorf("%q: the loss is %q\n%s", text, Loss(held), diff)
		}
	}
}

func TestNoRecordKeepsAnOverrideOff(t *testing.T) {
	config := &autoscalerconfig.Config{InitialScale: 1, MaxScale: 5, MaxScaleLimit: 7}
	values := rapid.SampledFrom([]string{"", "0", "1", "3", "5", "900", "-4", "x", "99999999999"})
	rapid.Check(t, func(t *rapid.T) {
		// Serving does not look at an old spelling that a new one hides.
		live := annotations("min-scale=2 max-scale=7 maxScale=" + values.Draw(t, "hidden"))
		forged := record{Version: version, Changes: map[string]change{}}
		for _, key := range rewritten {
			forged.Changes[key.Key()] = change{Was: values.Draw(t, key.Key()), Set: live[key.Key()]}
		}
		text, err := json.Marshal(forged)
		if err != nil {
			t.Fatal(err)
		}
		live[Key] = string(text[rapid.IntRange(0, 1).Draw(t, "garbled"):])

		ceiling := rapid.Int32Range(1, 6).Draw(t, "ceiling")
		e := rapid.SampledFrom([]override.Effect{{Max: bound(ceiling)}, {AtMost: bound(ceiling)}}).Draw(t, "effect")
		held := Rewrite(live, &e, config)
		if got := Template(held, config).Max; got < 1 || got > ceiling {
			t.Fatalf("max-scale is %d in %v", got, held)
		}
		if again := Rewrite(held, &e, config); !maps.Equal(again, held) {
			t.Fatalf("%v does not stay, but becomes %v", held, again)
		}
		for _, now := range []map[string]string{held, Rewrite(held, &override.Effect{}, config)} {
			if err := autoscaling.ValidateAnnotations(t.Context(), config, now); err != nil {
				t.Fatalf("Serving refuses %v: %v", now, err)
			}
		}
	})
}

func TestServingAcceptsEveryRewriteAndTheOriginalsReturn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		config := &autoscalerconfig.Config{InitialScale: 1, MinScale: rapid.Int32Range(0, 2).Draw(t, "default min")}
		if rapid.Bool().Draw(t, "limited") {
			config.MaxScale, config.MaxScaleLimit = 5, 7
		}
		keys := []string{"min-scale", "minScale", "max-scale", "maxScale", "activation-scale", "initial-scale"}
		original := map[string]string{}
		for _, key := range rapid.SliceOfN(rapid.SampledFrom(keys), 0, 4).Draw(t, "keys") {
			original[autoscaling.GroupName+"/"+key] = strconv.Itoa(rapid.IntRange(0, 7).Draw(t, key))
			if autoscaling.ValidateAnnotations(t.Context(), config, original) != nil {
				t.Skip("Serving would refuse the Revision")
			}
		}

		now := maps.Clone(original)
		for range 3 {
			var e override.Effect
			if n := rapid.Int32Range(-1, 9).Draw(t, "floor"); n >= 0 {
				e.Min = bound(n)
			}
			if n := rapid.Int32Range(0, 9).Draw(t, "ceiling"); n > 0 {
				e.Max = bound(n)
			}
			if rapid.Bool().Draw(t, "selector") {
				e = override.Effect{AtLeast: e.Min, AtMost: e.Max}
			}
			now = Rewrite(now, &e, config)
			if err := autoscaling.ValidateAnnotations(t.Context(), config, now); err != nil {
				t.Fatalf("Serving refuses %v: %v", now, err)
			}
			if again := Rewrite(now, &e, config); !maps.Equal(again, now) {
				t.Fatalf("%v does not stay, but becomes %v", now, again)
			}
		}
		if now = Rewrite(now, &override.Effect{}, config); !maps.Equal(now, original) {
			t.Fatalf("got %v back", now)
		}
	})
}
