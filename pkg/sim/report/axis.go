package report

import (
	"math"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

type tick struct {
	Percent float64
	Label   string
}

// axisTop is a round, even number above most.
func axisTop(most int) int {
	step := max(2, int(math.Pow10(int(math.Log10(float64(max(most, 1)))))/5))
	return (most/step + 1) * step
}

// ticks marks up to ten round times: those of the clock if start is set, and else since the run began.
func ticks(seconds int, start time.Time) []tick {
	const day = 86400
	var step int
	for _, step = range []int{1, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600, day, 7 * day, 14 * day} {
		if seconds <= 10*step {
			break
		}
	}
	first := 0
	if !start.IsZero() {
		_, offset := start.Zone()
		round := min(step, day)
		first = (round - int(start.Unix()+int64(offset))%round) % round
	}
	var all []tick
	for t := first; t < seconds; t += step {
		since := time.Duration(t) * time.Second
		label := annotation.FormatDuration(since)
		if !start.IsZero() {
			label = clockLabel(start.Add(since), step)
		}
		all = append(all, tick{Percent: math.Round(1e4*float64(t)/float64(seconds)) / 100, Label: label})
	}
	return all
}

func clockLabel(t time.Time, step int) string {
	switch {
	case step < 60:
		return t.Format(time.TimeOnly)
	case t.Hour() == 0 && t.Minute() == 0:
		return t.Format("Mon 2 Jan")
	}
	return t.Format("15:04")
}
