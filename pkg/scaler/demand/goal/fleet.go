package goal

const (
	// stopSeconds is how long Serving keeps a deleted pod, and so what a removal costs.
	stopSeconds = 30
	// stages is how many parts a pod's start is modelled in.
	stages = 4
)

// fleet is the model of a Revision under one rule. There are hundreds, so it is small.
type fleet struct {
	lateness
	// highest is the most that was wanted in the last age seconds, in all of which that was less than pods.
	pods, highest, age int32
	// A pod is ready once it has been ordered throughout a start time. lows are
	// the lowest counts in each stage of that time, newest first; ready is the lowest of them.
	lows     [stages + 1]int32
	ready    int32
	inFlight float32
	// cost is in pod-seconds, and spent in the unit of Goal.spent. Both fade.
	cost, spent float32
}

func (f *fleet) begin(pods int32, inFlight float64) {
	*f = fleet{pods: pods, ready: pods, inFlight: float32(inFlight)}
	for i := range f.lows {
		f.lows[i] = pods
	}
}

// nextStage moves the starting pods on.
func (f *fleet) nextStage() {
	l := &f.lows
	l[0], l[1], l[2], l[3], l[4] = f.pods, l[0], l[1], l[2], l[3]
	f.ready = min(l[0], l[1], l[2], l[3], l[4])
}

// run plays one second, in which the rule asks for slots. It returns the requests that wait.
func (f *fleet) run(m *moment, t *traffic, s *strategy, slots float64) (waiting float64) {
	capacity := float64(f.ready) * m.perPod
	inFlight := t.serve(float64(f.inFlight), capacity)
	if inFlight > capacity {
		waiting = inFlight - capacity
	}
	before := f.pods
	f.order(m, s, slots, inFlight, waiting)
	f.inFlight, f.cost = float32(inFlight), f.cost+float32(f.pods)
	if f.pods < before {
		f.cost += float32(before-f.pods) * stopSeconds
		f.lows[0], f.ready = min(f.lows[0], f.pods), min(f.ready, f.pods)
	}
	return waiting
}

// order stands in for the estimate, at a cost that hundreds of fleets can bear. The count grows at once, and shrinks after a hold.
func (f *fleet) order(m *moment, s *strategy, slots, inFlight, waiting float64) {
	if m.asleep {
		f.lateness, f.pods, f.highest, f.age = lateness{}, 0, 0, 0
		return
	}
	want := m.pods(slots)
	if f.observe(m, s, waiting) {
		want = max(want, podsFor(min(m.load+waiting*m.drain, inFlight), m.perPod))
	}
	if want >= f.pods {
		f.pods, f.highest, f.age = want, 0, 0
		return
	}
	hold := m.holdOf(s)
	f.highest = max(f.highest, want)
	if f.age++; f.age < hold {
		return
	}
	// No pod goes that a request holds, or waits for.
	if keep := max(f.highest, podsFor(inFlight, m.perPod)); keep < f.pods {
		f.pods, f.highest, f.age = keep, 0, 0
	} else if f.age >= 2*hold {
		f.highest, f.age = want, hold/2
	}
}
