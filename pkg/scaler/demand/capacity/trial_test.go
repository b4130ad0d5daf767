package capacity

import "testing"

// minute is one of a level load.
func minute(pods, rate, answer float64) spell {
	n := 60 * rate
	return spell{seconds: 60, podSeconds: 60 * pods, arrived: n, entered: n, ended: n, busy: n * answer}
}

func TestPodsThatWereSlowFromAnEarlierPileTeachNothing(t *testing.T) {
	for name, c := range map[string]struct {
		before, settled spell
		want            verdict
	}{
		"full pods":                         {minute(2, 12, 20), minute(4, 12, 0.3), helped},
		"far under a request for each":      {minute(50, 3, 100), minute(75, 3, 1.5), passed},
		"each takes more now, and is quick": {minute(6, 3, 400), minute(24, 48, 7), passed},
	} {
		tried := trial{before: c.before, recovery: recovery{settled: c.settled}}
		if got := tried.whyQuicker(); got != c.want {
			t.Errorf("%s: verdict %d, want %d", name, got, c.want)
		}
	}
}

func TestNoPodIsTriedWhileTheArrivalsCannotFillThoseThatThereAre(t *testing.T) {
	for pods, want := range map[float64]bool{2: true, 50: false} {
		l := Learner{pace: pace{quick: 1.5}, trial: trial{before: minute(pods, 3, 100)}}
		if l.warranted() != want {
			t.Errorf("3 requests a second, of 1.5 s, on %.0f pods: a trial is warranted: %t", pods, !want)
		}
	}
}
