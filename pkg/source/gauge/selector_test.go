package gauge

import (
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

func TestSelectorsAreReadAsTyped(t *testing.T) {
	for text, want := range map[string]string{
		` vllm:num_requests_waiting `:   `vllm:num_requests_waiting`,
		`Jobs{}`:                        `Jobs`,
		`jobs { b = "x, y" , a!='z', }`: `jobs{a!="z",b="x, y"}`,
		`jobs{model=meta/Llama-3.1}`:    `jobs{model="meta/Llama-3.1"}`,
		"jobs{q=~`a\\d`,r!~\"\\\\w}\"}": `jobs{q=~"a\\d",r!~"\\w}"}`,
		`jobs{a==""}`:                   `jobs{a=""}`,
		`queue-depth`:                   `error: is not the name of a metric`,
		`{a="b"}`:                       `error: is not the name of a metric`,
		`jobs{a="b"`:                    `error: do not end with }`,
		`jobs{a}`:                       `error: is not a matcher`,
		`jobs{a="b" c="d"}`:             `error: is not a matcher`,
		`jobs{a=~"\d"}`:                 `error: bad escape`,
		`jobs{a=~"x)|(y"}`:              `error: is not a regular expression`,
		`jobs{a=~"(x{30}){30}"}`:        `error: too large`,
	} {
		s, err := ParseSelector(text)
		if cause, fails := strings.CutPrefix(want, "error: "); fails {
			if err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("%s: error %v, want %q", text, err, cause)
			}
		} else if err != nil || s.String() != want {
			t.Errorf("%s: got %s, %v; want %s", text, s, err, want)
		}
	}
}

func TestASelectorReadsItsOwnString(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.OneOf(rapid.Map(rapid.String(), strconv.Quote), rapid.StringMatching(`[a-c"'\\{},=~ .*(]{1,6}`))
		text := "jobs{a" + rapid.SampledFrom([]string{"=", "!=", "=~", "!~"}).Draw(t, "operator") + value.Draw(t, "value") + "}"
		first, err := ParseSelector(text)
		if err != nil {
			return
		}
		if second, err := ParseSelector(first.String()); err != nil || second.String() != first.String() {
			t.Fatalf("%s became %s, and then %s, %v", text, first, second, err)
		}
	})
}
