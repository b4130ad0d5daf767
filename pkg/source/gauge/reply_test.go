package gauge

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

func valueIn(text, selector string) (float64, error) {
	s, err := ParseSelector(selector)
	if err != nil {
		return 0, err
	}
	r, err := readReply(strings.NewReader(text), maxReply, []Selector{s})
	if err != nil {
		return 0, err
	}
	return r.value(s)
}

func TestAGaugeIsTheSumOfItsMatchingSeries(t *testing.T) {
	const queues = `# HELP jobs Jobs in hand.
# TYPE jobs gauge
jobs{queue="fast",zone="a"} 1
jobs{queue="faster"} 2 1700000000000
jobs{queue="slow"} 4e0
# TYPE jobs_total counter
jobs_total 800
jobs_failed 16
another line that no parser would take
# EOF
`
	for _, c := range []struct {
		text, selector string
		want           float64
	}{
		{queues, `jobs`, 7},
		{queues, `jobs{queue="fast"}`, 1},
		{queues, `jobs{queue!="fast"}`, 6},
		{queues, `jobs{queue=~"fast|slow"}`, 5},
		{queues, `jobs{queue!~"fast.*"}`, 4},
		{queues, `jobs{zone="",queue=~"f.*"}`, 2},
		{strings.ReplaceAll(queues, "\n", "\r\n"), `jobs`, 7},
		{"jobs 3", `jobs`, 3},
		{"  job_count\t3 \n", `job_count`, 3},
		{"# TYPE jobs_total gauge\njobs_total 3\n", `jobs_total`, 3},
		{"jobs{a=\"1\"} NaN\njobs{a=\"2\"} 0\n", `jobs{a="2"}`, 0},
		{"# HELP other " + strings.Repeat("x", 1<<20) + "\njobs 3\n", `jobs`, 3},
	} {
		if got, err := valueIn(c.text, c.selector); err != nil || got != c.want {
			t.Errorf("%s in %.80q: got %v, %v; want %v", c.selector, c.text, got, err, c.want)
		}
	}
}

func TestWhatIsNoUsableGaugeIsNamed(t *testing.T) {
	const histogram = "# TYPE wait histogram\nwait_bucket{le=\"+Inf\"} 3\nwait_sum 2\nwait_count 3\n"
	for _, c := range []struct{ text, selector, want string }{
		{"other 1\n", `jobs`, "does not have it"},
		{"<html>jobs</html>", `jobs`, "does not have it"},
		{"# TYPE jobs gauge\n", `jobs`, "does not have it"},
		{"jobs 1\n", `jobs{a="b"}`, "such labels"},
		{"jobs NaN\n", `jobs`, "NaN"},
		{"jobs{a=\"1\"} 5\njobs{a=\"2\"} -1\n", `jobs`, "negative"},
		{"jobs +Inf\n", `jobs`, "infinite"},
		{"jobs many\n", `jobs`, "text format"},
		{"# TYPE jobs counter\njobs 1\n", `jobs`, "a counter"},
		{"# TYPE jobs_total counter\njobs_total 1\n", `jobs`, "a counter"},
		{"# TYPE jobs counter\njobs_total 1\n", `jobs_total`, "a counter"},
		{histogram, `wait`, "a histogram"},
		{histogram, `wait_count`, "a histogram"},
		{"# TYPE wait summary\nwait{quantile=\"0.5\"} 1\n", `wait`, "a summary"},
		{strings.Repeat("jobs{a=\"b\"} 1\n", 10000), `jobs`, "more than 64 KiB"},
		{"jobs 1\n" + strings.Repeat("x", maxReply), `jobs`, "too large"},
	} {
		if got, err := valueIn(c.text, c.selector); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s in %.80q: got %v, %v; want %q", c.selector, c.text, got, err, c.want)
		}
	}
}

func TestNoReplyGivesAnUnusableValue(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"jobs", "jobs ", "jobs_sum", "jobs_bucket", "\n", " ", "{", "}", `a="b"`, `le="1"`, `"`, ",", "1", "-", "NaN", "Inf", "e308", "\\",
		"# TYPE jobs ", "gauge\n", "histogram\n", "summary\n", "\xff",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")
		if got, err := valueIn(text, "jobs"); err == nil && (math.IsNaN(got) || got < 0 || math.IsInf(got, 0)) {
			t.Fatalf("%q gives %v", text, got)
		}
	})
}
