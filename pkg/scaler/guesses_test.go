package scaler

import (
	"testing"
	"time"
)

func TestWhatComesOfAGuess(t *testing.T) {
	// Each step lasts 10 s, and has the demand, the count without the forecast and with it, and the pods until then.
	for name, c := range map[string]struct {
		steps [][4]int32
		want  Guesses
	}{
		"the call comes":                {[][4]int32{{0, 0, 1, 0}, {0, 0, 1, 1}, {1, 1, 1, 1}, {0, 0, 0, 1}, {0, 0, 0, 0}}, Guesses{Wakes: 1}},
		"it does not":                   {[][4]int32{{0, 0, 1, 0}, {0, 0, 1, 1}, {0, 0, 0, 1}, {0, 0, 0, 0}}, Guesses{Wasted: 20}},
		"a budget gave it no pod":       {[][4]int32{{0, 0, 1, 0}, {0, 0, 1, 0}, {1, 1, 1, 0}}, Guesses{}},
		"a rush comes to a warm one":    {[][4]int32{{1, 1, 9, 1}, {1, 1, 9, 9}, {9, 9, 9, 9}}, Guesses{}},
		"a trickle comes in its place":  {[][4]int32{{0, 0, 9, 0}, {1, 1, 9, 9}, {1, 1, 1, 9}, {1, 1, 1, 1}}, Guesses{Wasted: 160}},
		"min-scale had the pod already": {[][4]int32{{0, 1, 1, 1}, {1, 1, 1, 1}}, Guesses{}},
	} {
		var g guesses
		for i, s := range c.steps {
			g.observe(time.Duration(i)*10*time.Second, s[0], s[1], s[2], s[3])
		}
		if g.Guesses != c.want {
			t.Errorf("%s: got %+v, want %+v", name, g.Guesses, c.want)
		}
	}
}
