package annotation

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

func expect[T any](t *testing.T, parse func(string) (T, error), want T, spellings ...string) {
	t.Helper()
	for _, text := range spellings {
		got, err := parse(text)
		if diff := cmp.Diff(want, got, approx); err != nil || diff != "" {
			t.Errorf("%q: %v %s", text, err, diff)
		}
	}
}

func TestValuesAsPeopleTypeThem(t *testing.T) {
	expect(t, ParseBuffer, rules.Buffer{}, "0", "0%")
	expect(t, ParseBuffer, rules.Buffer{Pods: 2}, "2", " 2\n", "+2", "02", "2 Pods", "\u200b2\u00a0", "２")
	expect(t, ParseBuffer, rules.Buffer{Percent: 20}, "20%", "20 %", "20％")
	expect(t, ParseBuffer, rules.Buffer{Pods: 2, Percent: 20}, "2, 20%", "20%,2", "MAX(2 , 20%)")

	expect(t, parseRange, rules.Range{Low: .3, High: .75, Aim: .525}, "30-75", "30%-75%", "30–75", "30 — 75 %", "30−75", "30 to 75", "30..75")
	expect(t, parseRange, rules.Range{High: .625, Aim: .3125}, "0-62.5")

	four, tenth := rules.Rule{Amount: 4, Period: time.Minute}, rules.Rule{Amount: 10, Percent: true, Period: time.Minute}
	expect(t, parseVelocity, rules.Velocity{Rules: []rules.Rule{four}}, "4/1m", "4/60s", "4 / 1M", "4/min", "4 pods per minute")
	expect(t, parseVelocity, rules.Velocity{Rules: []rules.Rule{four, tenth}}, "4/1m, 10%/1m", "Max(4/1m,10 %/60s)")
	expect(t, parseVelocity, rules.Velocity{Rules: []rules.Rule{four, tenth}, Smallest: true}, "min(4/1m, 10%/1m)", " MIN ( 4/m, 10%/m ) ")
	expect(t, parseVelocity, rules.Velocity{Rules: []rules.Rule{{Amount: 900, Percent: true, Period: day}}}, "900%/24h", "900%/day")
	expect(t, parseVelocity, rules.Velocity{Rules: []rules.Rule{four}, FromPeak: true}, "4/1m from peak", "4 per minute, From  Peak ", "4/m from-peak", "4/60s from the peak")
	expect(t, parseVelocity, rules.Velocity{Rules: []rules.Rule{four, tenth}, Smallest: true, FromPeak: true}, "min(4/1m, 10%/1m) from peak")
	expect(t, parseVelocity, rules.Velocity{Disabled: true}, "disabled", " Disabled")

	expect(t, parseIdleTimeout, 90*time.Minute, "90m", "1h30m", "1.5H", "1 hour 30 mins", "5400 s")
	expect(t, parseIdleTimeout, 0, "Never")
	expect(t, duration(0, time.Hour), 0, "0", "0s")

	expect(t, parseBoost, Boost{Factor: 1.5}, "1.5x", "1.5 X", "1.5×", "x1.5")
	expect(t, parseBoost, Boost{AddMilli: 500}, "+500m", "+ 500 M", "+0.5")
}

var quotedExample = regexp.MustCompile(`"([^"]*)"`)

func TestBadValuesNameTheKeyAndAFormThatWorks(t *testing.T) {
	for name, bad := range map[string][]string{
		"scale-buffer":                  {"", "-1", "two", "99999999999", "1.5", "1 0", "1,000", "2,", "5%, 6%", "min(2, 20%)", "NaN", strings.Repeat("0", 9999)},
		"scale-buffer-idle-timeout":     {"0", "600", "-1m", "soon", "99999999999h"},
		"scale-range":                   {"75-30", "30", "", "50-50", "-5-30", "30-101", "0.3-0.75", "nan-50", "30-inf", "30,75"},
		"scale-up-velocity":             {"4", "0/1m", "4/0s", "", "4/25h", "4/15", "-4/1m", "min()", "min(4/1m", "4/1m, disabled", strings.Repeat("1/1s,", 8) + "1/1s"},
		"scale-down-velocity":           {"1.5%/1m", "4/500ms", "from peak", "disabled from peak", "4/1m from peak, 2/5m", "4/1m peak"},
		"scale-up-delay":                {"61m", "30", "-1s"},
		"metric":                        {"memory", "rsp"},
		"startup-cpu-boost":             {"3", "500m", "0.5x", "+0m", "+-1", "NaNx", "infx", "101x", "+1Gi", ""},
		"startup-cpu-boost-hold":        {"2h"},
		"startup-cpu-boost-timeout":     {"0"},
		"target":                        {"NaN", "Inf", "1e300", "0"},
		"target-utilization-percentage": {"NaN", "0.7"},
		"target-burst-capacity":         {"NaN", "+Inf", "-0.5"},
		"minScale":                      {"4294967297"},
		"initial-scale":                 {"99999999999"},
		"window":                        {"1s"},
	} {
		for _, value := range bad {
			errs := resolve(0, values{name: value}).Errors
			if len(errs) != 1 {
				t.Errorf("%s: %.20q gave %v, want one error", name, value, errs)
				continue
			}
			message := errs[0].Message
			_, examples, ok := strings.Cut(message, "Write, for example, ")
			if !ok || !strings.HasPrefix(message, Prefix+name+": "+display.Quote(value)) || len(message) > 400 {
				t.Errorf("unhelpful message: %s", message)
			}
			for _, example := range quotedExample.FindAllStringSubmatch(examples, -1) {
				if errs := resolve(0, values{name: example[1]}).Errors; errs != nil {
					t.Errorf("the suggested form fails: %v", errs)
				}
			}
		}
	}
}

func TestGoDurationsKeepTheirMeaning(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := time.Duration(rapid.Int64Range(0, int64(day)).Draw(t, "duration"))
		if got, err := duration(0, day)(want.String()); got != want || err != nil {
			t.Fatalf("%v was read as %v, %v", want, got, err)
		}
	})
}

func TestVelocityRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rules.Velocity{Smallest: rapid.Bool().Draw(t, "smallest")}
		var terms []string
		for range rapid.IntRange(1, maxRules).Draw(t, "rules") {
			rule := rules.Rule{
				Amount: rapid.Int32Range(1, maxAmount).Draw(t, "amount"), Percent: rapid.Bool().Draw(t, "percent"),
				Period: time.Duration(rapid.IntRange(1, 86400).Draw(t, "seconds")) * time.Second,
			}
			want.Rules = append(want.Rules, rule)
			terms = append(terms, fmt.Sprintf("%d%s/%v", rule.Amount, map[bool]string{true: "%"}[rule.Percent], rule.Period))
		}
		got, err := parseVelocity(map[bool]string{true: "min(", false: "max("}[want.Smallest] + strings.Join(terms, ", ") + ")")
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
	})
}

// FuzzResolve gives one text to every key. Whatever it is, the settings are
// usable, and the last good values bring them back after a bad edit.
func FuzzResolve(f *testing.F) {
	for _, seed := range []string{"", "2", "2, 20%", "30–75", "min(4/1m, 10%/1m)", "1h30m", "1.5x", "+500m", "NaN", "1e309", "rps", "\xff\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		all, spoilt := values{text: text}, values{}
		for _, k := range keys {
			all[k.name], spoilt[k.name] = text, text
		}
		got := resolve(10, all)
		s, p := got.Settings.Sizing, got.Settings.Policy
		if !(s.Target > 0 && s.Target <= s.Capacity && s.Capacity <= maxLoad) || s.Window <= 0 || math.IsNaN(got.Settings.Lifecycle.BurstCapacity) ||
			!(0 <= p.Range.Low && p.Range.Low <= p.Range.Aim && p.Range.Aim <= p.Range.High && p.Range.High <= 1) ||
			min(p.Min, p.Max, p.Initial, p.Activation, p.Buffer.Pods, p.Buffer.Percent) < 0 || min(p.UpDelay, p.DownDelay, p.Buffer.IdleTimeout) < 0 {
			t.Errorf("unusable settings: %+v", got.Settings)
		}
		for _, problem := range Review(prefixed(all), 10, DefaultCluster()) {
			if strings.ContainsAny(problem.Message, "\r\n\x1b") {
				t.Errorf("%q is not one plain line", problem.Message)
			}
		}
		for name := range got.Good {
			spoilt[name] = "?"
		}
		if diff := cmp.Diff(got.Settings, Resolve(newPA(10, spoilt), DefaultCluster(), got.Good).Settings); diff != "" {
			t.Error(diff)
		}
	})
}
