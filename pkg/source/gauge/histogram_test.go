package gauge

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// series writes one series of a histogram, from pairs of a bound and a count.
func series(name, labels string, buckets ...string) (text string) {
	for ; len(buckets) > 0; buckets = buckets[2:] {
		text += fmt.Sprintf("%s_bucket{%sle=%q} %s\n", name, labels, buckets[0], buckets[1])
	}
	return text
}

func histogramIn(t *testing.T, kind, text, selected string) (observe.Histogram, error) {
	t.Helper()
	s, err := ParseSelector(selected)
	if err != nil {
		t.Fatal(err)
	}
	r, err := readReply(strings.NewReader("# TYPE "+s.Name+" "+kind+"\n"+text), maxReply, []Selector{s})
	if err != nil {
		return observe.Histogram{}, err
	}
	return r.histogram(s, 1)
}

func TestAHistogramsSeriesAreSummedInSeconds(t *testing.T) {
	want := observe.Histogram{Bounds: []float64{0.5, 2}, Counts: []float64{4, 3, 1}}
	for selected, text := range map[string]string{
		"t_seconds":         series("t_seconds", `code="200",`, "0.5", "3", "2", "5", "+Inf", "6") + series("t_seconds", `code="500",`, "0.5", "1", "2", "2", "+Inf", "2"),
		`t{path!="/ready"}`: series("t", `path="/",`, "0.5", "4", "2", "7", "+Inf", "8") + series("t", `path="/ready",`, "0.5", "90", "2", "90", "+Inf", "90"),
		"t_milliseconds":    series("t_milliseconds", "", "0", "0", "500", "4.0", "2000", "7.0", "+Inf", "8.0"),
		"t":                 series("t", "", "0.5", "4", "2", "7") + "t_count 8\n",
	} {
		if got, err := histogramIn(t, "histogram", text, selected); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", selected, got, err)
		}
	}
}

func TestAHistogramThatCannotBeUsedSaysWhy(t *testing.T) {
	for _, c := range []struct{ kind, text, selected, cause string }{
		{"summary", "t{quantile=\"0.95\"} 1\n", "t", "its type is summary"},
		{"histogram", "", "t", "does not have it"},
		{"histogram", series("t", "", "2", "1", "+Inf", "1"), `t{a="b"}`, "such labels"},
		{"histogram", series("t", "", "0.5", "1", "+Inf", "1"), "t", "end below the goal"},
		{"histogram", series("t", "", "+Inf", "1"), "t", "bounds and counts rise"},
		{"histogram", series("t", "", "1", "5", "2", "4", "+Inf", "5"), "t", "bounds and counts rise"},
		{"histogram", series("t", "", "1", "NaN", "+Inf", "5"), "t", "bounds and counts rise"},
		{"histogram", series("t", "", "1", "5", "+Inf", "+Inf"), "t", "bounds and counts rise"},
		{"histogram", series("t", `a="1",`, "1", "1", "+Inf", "1") + series("t", `a="2",`, "2", "1", "+Inf", "1"), "t", "different buckets"},
	} {
		if _, err := histogramIn(t, c.kind, c.text, c.selected); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%q: got %v, want %q", c.text, err, c.cause)
		}
	}
}
