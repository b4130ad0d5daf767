package demand

import "testing"

func TestWorkLeavesOutABacklog(t *testing.T) {
	b := newBench(6)
	b.play(120, 5, 10)

	// Two pods are lost, so the queue grows by two requests a second.
	b.ready = 4
	var d Estimate
	for i := range 60 {
		d = b.play(1, float64(7+2*i), 10)
	}
	if !d.Queued || d.Pods < 7 || d.Arriving > 6 || d.Work < 4.5 || d.Work > 5.5 {
		t.Errorf("got %+v", d)
	}
	b.ready = 9
	if d = b.play(300, 5, 10); d.Queued || d.Work != 5 {
		t.Errorf("five minutes after the queue: %+v", d)
	}
}
