package capacity

import (
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

const utilization, startSeconds = 0.7, 10

// world is an app as a fluid, on the pods that a Learner's Finding asks for.
type world struct {
	Learner
	// rate arrives each second, and takes answer seconds. A pod manages perPod a second, and all of them backend.
	rate, answer, perPod, backend float64
	// patience is how long a caller waits, and room the most pods.
	patience, room float64

	load, pods, asked, askedFor float64
	// seconds have passed, in which extra pod-seconds beyond the first pod were asked for.
	seconds int
	extra   float64
	trials  []int
}

func newWorld() *world {
	const none = 1e9
	w := &world{rate: 10, answer: 0.2, perPod: none, backend: none, patience: none, room: none, pods: 1}
	w.run(300)
	return w
}

func (w *world) finding() Finding { return w.Finding(utilization, int32(w.pods)) }

func (w *world) run(seconds int) {
	for range seconds {
		tried := w.finding().Most > 0
		w.load = min(w.rate*w.patience, max(min(w.load+w.rate, w.rate*w.answer), w.load+w.rate-min(w.pods*w.perPod, w.backend)))
		w.Observe(Second{Arrivals: w.rate, InFlight: w.load, Running: w.load, Ready: int32(w.pods), Added: int32(max(0, w.asked-1))}, startSeconds)
		f := w.finding()
		if w.asked = 1; f.Capacity > 0 {
			w.asked = math.Ceil(w.rate/(utilization*f.Capacity) - 1e-6)
		}
		if f.Most > 0 {
			if w.asked = min(w.asked, float64(f.Most)); !tried {
				w.trials = append(w.trials, w.seconds)
			}
		}
		if w.askedFor++; w.asked <= w.pods || w.askedFor > startSeconds {
			w.pods, w.askedFor = min(w.asked, w.room), 0
		}
		w.seconds, w.extra = w.seconds+1, w.extra+w.asked-1
	}
}

// until runs for at least a second, and until something holds.
func (w *world) until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for range 600 {
		if w.run(1); holds() {
			return
		}
	}
	t.Fatalf("%s did not come", what)
}

func (w *world) untilTried(t *testing.T) {
	t.Helper()
	w.until(t, "a trial", func() bool { return w.pods > 1 })
}

func (w *world) untilBelieved(t *testing.T) {
	t.Helper()
	w.until(t, "a belief", func() bool { return w.finding().Believed() > 0 })
}

// fullWorld is one whose pods manage 10 requests a second, and that has learned so under 25.
func fullWorld(t *testing.T) *world {
	t.Helper()
	w := newWorld()
	w.answer, w.perPod, w.rate = 0.2, 10, 25
	w.run(900)
	if got := w.Memory().Capacity; got < 9 || got > 11 || w.pods != 4 || w.load > 5 {
		t.Fatalf("a capacity of %.1f, and a load of %.0f on %.0f pods", got, w.load, w.pods)
	}
	return w
}

func TestFullPodsAreTriedOnceAndBelieved(t *testing.T) {
	if w := fullWorld(t); len(w.trials) != 1 || w.finding().Believed() == 0 || w.finding().Futile {
		t.Errorf("trials at %v, and %+v", w.trials, w.finding())
	}
}

func TestABeliefIsStoredOnlyOnceItHasHeld(t *testing.T) {
	w := newWorld()
	w.perPod, w.rate = 10, 25
	w.untilBelieved(t)
	if got := w.Memory(); got != (Memory{}) {
		t.Errorf("stored %+v at once", got)
	}
}

func TestAnAppThatNeverSlowsIsNeverTried(t *testing.T) {
	w := newWorld()
	for _, w.rate = range []float64{1000, 5, 300} {
		w.run(600)
	}
	if w.extra != 0 {
		t.Errorf("trials at %v", w.trials)
	}
}

func TestASlowBackendGetsItsPodsBackAndIsTriedEverMoreRarely(t *testing.T) {
	w := newWorld()
	w.answer, w.patience, w.backend = 0.2, 60, 4
	w.run(200)
	if f := w.finding(); len(w.trials) != 1 || w.pods != 1 || !f.Futile || f.Capacity != 0 {
		t.Fatalf("trials at %v, %.0f pods, and %+v", w.trials, w.pods, f)
	}
	w.backend = 1e9
	if w.run(60); w.finding().Futile {
		t.Error("quick answers are still said to be slow")
	}
	for range 48 {
		w.backend = 4
		w.run(600)
		w.backend = 1e9
		w.run(1200)
	}
	n := len(w.trials)
	if share := w.extra / float64(w.seconds); n < 3 || n > 12 || share > 0.1 || w.trials[n-1]-w.trials[n-2] < 4*(w.trials[1]-w.trials[0]) {
		t.Errorf("trials at %v added %.2f to the pods", w.trials, share)
	}
}

func TestRequestsThatHaveBecomeLongerAreAccepted(t *testing.T) {
	for rate, mostTrials := range map[float64]int{10: 0, 20: 3} {
		w := newWorld()
		w.rate, w.answer = rate, 5
		if w.run(24 * 3600); len(w.trials) > mostTrials || w.pods != 1 || w.finding().Futile || w.trying {
			t.Errorf("at %v a second: trials at %v, %.0f pods, and %+v", rate, w.trials, w.pods, w.finding())
		}
	}
}

func TestAStallThatEndsAsThePodsComeIsNotBelieved(t *testing.T) {
	w := newWorld()
	w.backend = 2
	w.untilTried(t)
	w.backend = 1e9
	if w.run(60); w.pods != 1 || w.finding() != (Finding{}) {
		t.Errorf("%.0f pods, and %+v", w.pods, w.finding())
	}
}

func TestABeliefEndsOnceAnswersAreAsTheyWereOnTheFirstPods(t *testing.T) {
	w := newWorld()
	w.backend = 2
	w.untilTried(t)
	// The last slow requests of a stall make answers look like those of heavier work.
	w.backend, w.answer = 1e9, 0.5
	w.untilBelieved(t)
	w.answer = 0.2
	if w.run(60); w.pods != 1 || w.finding() != (Finding{}) {
		t.Errorf("%.0f pods, and %+v", w.pods, w.finding())
	}
}

func TestWorkThatFillsPodsButTakesAsLongIsExcusedOnlyOnce(t *testing.T) {
	w := newWorld()
	w.perPod = 4
	w.run(120)
	w.thrift.rest = 0 // Nothing else adds pods in this world, so the pile would outgrow any trial.
	if w.run(600); len(w.trials) != 2 || !near(w.Memory().Capacity, w.perPod, 1.3) {
		t.Errorf("trials at %v, and %+v", w.trials, w.Memory())
	}
}

func TestACapacityIsNoLowerThanWhatPodsHaveManaged(t *testing.T) {
	w := coincidence(t)
	if w.run(60); w.Memory().Capacity < 10 {
		t.Errorf("a pod has managed 10, and is believed to manage %.1f", w.Memory().Capacity)
	}
}

// coincidence is a world whose backend was slow at a new rate, until just when more pods came.
func coincidence(t *testing.T) *world {
	t.Helper()
	w := newWorld()
	w.rate, w.answer = 20, 3
	w.untilTried(t)
	w.answer = 0.2
	if w.run(90); w.Memory().Capacity == 0 {
		t.Fatal("the coincidence was not believed")
	}
	return w
}

func TestANewBeliefEndsIfItsPodsAreSlowToo(t *testing.T) {
	w := coincidence(t)
	w.answer = 3
	if w.run(30); w.pods != 1 || len(w.trials) != 1 || w.Memory() != (Memory{}) {
		t.Errorf("trials at %v, %.0f pods, and %+v", w.trials, w.pods, w.Memory())
	}
}

func TestAFalseBeliefIsTestedAway(t *testing.T) {
	w := coincidence(t)
	if w.run(3 * 3600); w.pods != 1 {
		t.Errorf("%.0f pods, and %+v", w.pods, w.Memory())
	}
}

func TestQuickAnswersAfterAFallInTheArrivalsProveNothing(t *testing.T) {
	w := newWorld()
	w.rate, w.backend = 24, 20
	w.untilTried(t)
	w.rate = 15
	if w.run(120); w.pods != 1 || w.finding().Capacity != 0 {
		t.Errorf("%.0f pods, and %+v", w.pods, w.finding())
	}
}

func TestAnEstablishedBeliefOutlastsASlowBackend(t *testing.T) {
	w := fullWorld(t)
	before := w.Memory()
	w.answer = 3
	w.run(300)
	if w.answer = 0.2; w.pods != 4 || w.Memory() != before {
		t.Errorf("%.0f pods, and %+v after %+v", w.pods, w.Memory(), before)
	}
}

func TestTheCapacityFollowsTheWork(t *testing.T) {
	for _, heavier := range []float64{0.25, 3} {
		w := fullWorld(t)
		w.answer, w.perPod = w.answer*heavier, w.perPod/heavier
		if w.run(900); !near(w.Memory().Capacity, w.perPod, 1.5) || w.load > w.rate*w.answer {
			t.Errorf("a pod manages %.1f, and is believed to manage %.1f, with a load of %.0f", w.perPod, w.Memory().Capacity, w.load)
		}
	}
}

func TestARiseBeyondTheCapacityIsNoNewTrial(t *testing.T) {
	w := fullWorld(t)
	before := w.Memory()
	w.rate = 100
	if w.run(300); len(w.trials) != 1 || w.Memory() != before || w.load > 20 {
		t.Errorf("trials at %v, a load of %.0f, and %+v after %+v", w.trials, w.load, w.Memory(), before)
	}
}

func TestATrialThatCannotGetItsPodsStopsAsking(t *testing.T) {
	w := newWorld()
	w.room, w.rate, w.answer = 1, 20, 3
	if w.run(7200); len(w.trials) == 0 || w.extra > 0.25*7200 {
		t.Errorf("it asked for %.0f pod-seconds more, in trials at %v", w.extra, w.trials)
	}
}

func TestALargerTrialFindsPodsThatCallersWhoGiveUpHide(t *testing.T) {
	w := newWorld()
	w.patience, w.perPod, w.rate = 2, 10, 30
	if w.run(3600); w.load > w.rate*w.answer || w.Memory().Capacity == 0 {
		t.Errorf("a load of %.0f on %.0f pods, after trials at %v", w.load, w.pods, w.trials)
	}
}

func TestARestoredBeliefCountsAtOnceAndMayBeWithdrawn(t *testing.T) {
	var l Learner
	stored := Memory{Capacity: 5, Answer: time.Second}
	if l.Restore(stored); l.Finding(utilization, 1) != (Finding{Capacity: 5}) || l.Memory() != stored || l.Quick() != 1 {
		t.Errorf("got %+v and %+v", l.Finding(utilization, 1), l.Memory())
	}
	if l.Restore(Memory{}); l.Finding(utilization, 1) != (Finding{}) {
		t.Errorf("got %+v after the leader had dropped it", l.Finding(utilization, 1))
	}
}

func TestAnySecondsGiveAUsableFinding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var l Learner
		var load float64
		amount := rapid.SampledFrom([]float64{0, 0.01, 1, 5, 30, 400, 1e6})
		for range rapid.IntRange(1, 30).Draw(t, "stretches") {
			arrivals, drift := amount.Draw(t, "arrivals"), amount.Draw(t, "drift")*float64(rapid.IntRange(-1, 1).Draw(t, "sign"))
			ready, slots := rapid.Int32Range(1, 12).Draw(t, "ready"), rapid.SampledFrom([]float64{1, 8, 1e9}).Draw(t, "slots")
			switch rapid.IntRange(0, 9).Draw(t, "break") {
			case 0:
				l.Skip()
			case 1:
				l.Idle()
			}
			for range rapid.IntRange(1, 150).Draw(t, "seconds") {
				load = max(0, load+drift)
				l.Observe(Second{Arrivals: arrivals, InFlight: load, Running: min(load, slots*float64(ready)), Ready: ready, Added: ready - 1}, startSeconds)
				f, m := l.Finding(utilization, ready), l.Memory()
				for _, x := range []float64{f.Capacity, m.Capacity, m.Answer.Seconds(), l.Quick(), l.thrift.rest} {
					if math.IsNaN(x) || math.IsInf(x, 0) || x < 0 {
						t.Fatalf("%+v, %+v, from %+v", f, m, l)
					}
				}
				if f.Most > max(ready, growth*13) || f.Sure > f.Most || l.thrift.rest > longestRest {
					t.Fatalf("%+v on %d pods, and a rest of %v", f, ready, l.thrift.rest)
				}
			}
		}
	})
}
