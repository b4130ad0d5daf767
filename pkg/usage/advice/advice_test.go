package advice

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/headroom-autoscaler/headroom/pkg/usage"
	"github.com/headroom-autoscaler/headroom/pkg/usage/cost"
	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

// figures are pod-hours, cold starts and slow seconds.
type figures [3]float64

func shadowed(name string, watched time.Duration, before, after figures) *usage.Comparison {
	row := func(f figures) *usage.Row {
		return &usage.Row{To: time.Time{}.Add(watched), PodHours: usage.Split{Total: f[0]}, ColdStarts: f[1], SlowSeconds: f[2]}
	}
	return &usage.Comparison{Service: name, Standing: usage.Shadowed, Before: row(before), After: row(after)}
}

func TestVerdicts(t *testing.T) {
	for name, c := range map[string]struct {
		watched       time.Duration
		before, after figures
		want          Verdict
	}{
		"asleep":                     {Day, figures{}, figures{}, NoGain},
		"the same, or nearly":        {Day, figures{48, 10, 600}, figures{45, 9, 500}, NoGain},
		"fewer pods":                 {Day, figures{48, 10, 600}, figures{30, 10, 650}, Gain},
		"only worse":                 {Day, figures{48, 10, 600}, figures{60, 10, 600}, NoGain},
		"quicker on more pods":       {Day, figures{24, 0, 9000}, figures{80, 0, 100}, TradeOff},
		"cheaper, with longer waits": {Day, figures{48, 0, 100}, figures{30, 0, 900}, TradeOff},
		"one wake in five minutes":   {5 * time.Minute, figures{0.03, 1, 12}, figures{0.02, 0, 0}, NoGain},
		"no time at all":             {0, figures{}, figures{}, NoGain},
	} {
		if r := Of("team", shadowed("shop", c.watched, c.before, c.after), &cost.Price{}); r.Verdict != c.want || (r.Command == "") != (c.want == NoGain) {
			t.Errorf("%s: %s, with the command %q; want %s", name, r.Verdict, r.Command, c.want)
		}
	}
}

func TestTheRankIsByShareOfTheFleetAndPerDay(t *testing.T) {
	var rows []Row
	for _, c := range []*usage.Comparison{
		{Service: "unseen", Standing: usage.Unwatched},
		shadowed("idle", Day, figures{}, figures{}),
		shadowed("small", Day, figures{2, 0, 0}, figures{1, 0, 0}),
		shadowed("week", 7*Day, figures{140, 0, 0}, figures{70, 0, 0}),
		shadowed("large", Day, figures{100, 0, 0}, figures{60, 0, 0}),
		shadowed("timer", Day, figures{10, 700, 7000}, figures{9, 2, 20}),
	} {
		rows = append(rows, Of("team", c, &cost.Price{Pod: 2}))
	}
	Rank(rows)
	var got []string
	for i := range rows {
		got = append(got, rows[i].Service)
	}
	if want := []string{"timer", "large", "week", "small", "idle", "unseen"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if before, after, n := Total(rows, Gain); fmt.Sprint(before.Cost, after.Cost, n) != "264 160 4" {
		t.Errorf("%d gain, from %v to %v a day", n, before.Cost, after.Cost)
	}
}

func TestAShellReadsACommandsWordsAsTheyWere(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.StringOf(rapid.RuneFrom([]rune(`ab =%,'"\$();*#~{}!`+"`\n"))).Draw(t, "word")
		out, err := exec.Command("sh", "-c", shellWords("printf", "%s", word)).Output()
		if err != nil || string(out) != word {
			t.Fatalf("the shell read %q: %v", out, err)
		}
	})
}

func TestThePageKeepsTextAsText(t *testing.T) {
	c := shadowed("shop", Day, figures{48, 0, 0}, figures{24, 0, 0})
	c.Annotations = map[string]string{"metrics-endpoint": "/<script>"}
	var page strings.Builder
	if err := (&Advice{Rows: []Row{Of("team", c, &cost.Price{}), {Service: "unseen", Verdict: Unwatched}}}).WritePage(&page); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]bool{"&lt;script&gt;": true, "-50%": true, "1 of 2 Services would gain": true, "<script": false, "http": false, "ZgotmplZ": false} {
		if strings.Contains(page.String(), text) != want {
			t.Errorf("it has %q: %v", text, !want)
		}
	}
}
