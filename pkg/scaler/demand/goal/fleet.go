package goal

const (
	// stopSeconds is how long Serving keeps a deleted pod, and so what a removal costs.
	stopSeconds = 30
	// stages is how many parts a pod's start is modelled in.
	stages = 4
)

// fleet is the model of a Revision under one rule. There are hundreds, so it is small.
type fleet struct {
	order
	// A pod is ready once it has been ordered throughout a start time. lows are
	// the lowest counts in each stage of that time, newest first; ready is the lowest of them.
	lows     [stages + 1]int32
	ready    int32
	inFlight float32
	// cost is in pod-seconds, and spent in the unit of Goal.spent. Both fade.
	cost, spent float32
}

func (f *fleet) begin(pods int32, inFlight float64) {
	f.order, f.ready, f.inFlight = order{pods: pods}, pods, float32(inFlight)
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
	f.step(m, s, slots, inFlight, waiting)
	f.inFlight, f.cost = float32(inFlight), f.cost+float32(f.pods)
	if f.pods < before {
		f.cost += float32(before-f.pods) * stopSeconds
		f.lows[0], f.ready = min(f.lows[0], f.pods), min(f.ready, f.pods)
	}
	return waiting
}
