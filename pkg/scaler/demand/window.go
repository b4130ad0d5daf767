package demand

// queue is first in, first out. It allocates only to grow.
type queue[T any] struct {
	items []T
	// gone is how many of the first items have left.
	gone int
}

func (q *queue[T]) all() []T { return q.items[q.gone:] }

func (q *queue[T]) clear() { q.items, q.gone = q.items[:0], 0 }

// push reports whether it moved the items up to make room, which is rare enough to cost O(1) a push.
func (q *queue[T]) push(item T) (moved bool) {
	if moved = len(q.items) == cap(q.items) && q.gone > len(q.items)/16; moved {
		q.items, q.gone = q.items[:copy(q.items, q.all())], 0
	}
	q.items = append(q.items, item)
	return moved
}

// window is the last seconds of load, and their sum.
type window struct {
	seconds queue[flow]
	sum     flow
}

// add appends a second, and keeps the last span.
func (w *window) add(f flow, span int) {
	for ; len(w.seconds.all()) >= span; w.seconds.gone++ {
		w.sum = w.sum.plus(w.seconds.all()[0].times(-1))
	}
	if !w.seconds.push(f) {
		w.sum = w.sum.plus(f)
		return
	}
	// Summing afresh now and then stops rounding errors from building up.
	w.sum = flow{}
	for _, s := range w.seconds.all() {
		w.sum = w.sum.plus(s)
	}
}

// limit lowers the concurrency of each second to at most some.
func (w *window) limit(most float64) {
	all := w.seconds.all()
	for i := range all {
		excess := max(0, all[i].concurrency-most)
		all[i].concurrency, w.sum.concurrency = all[i].concurrency-excess, w.sum.concurrency-excess
	}
}

// total is the sum, without the rounding error that a departed second leaves in place of zero.
func (w *window) total() flow {
	const dust = 1e-7
	total := w.sum
	if total.concurrency < dust {
		total.concurrency = 0
	}
	if total.rate < dust {
		total.rate = 0
	}
	return total
}

func (w *window) mean() flow { return w.total().times(1 / float64(max(1, len(w.seconds.all())))) }

// meanWith is the mean of some seconds, of which newest is the last. Those from before the load began had none.
func (w *window) meanWith(newest flow, seconds int) flow {
	all := w.seconds.all()
	for _, f := range all[max(0, len(all)-seconds+1):] {
		newest = newest.plus(f)
	}
	return newest.times(1 / float64(seconds))
}

// highest is the maximum of the last seconds. Each mark is higher than all
// after it: any other could never again be the maximum.
type highest struct{ queue[mark] }

type mark struct {
	second int
	value  float64
}

// add takes in the value of a second, and keeps the last span. span >= 1.
func (h *highest) add(second, span int, value float64) {
	for len(h.all()) > 0 && h.items[len(h.items)-1].value <= value {
		h.items = h.items[:len(h.items)-1]
	}
	h.push(mark{second, value})
	for second-h.all()[0].second >= span {
		h.gone++
	}
}

func (h *highest) value() float64 {
	if len(h.all()) == 0 {
		return 0
	}
	return h.all()[0].value
}
