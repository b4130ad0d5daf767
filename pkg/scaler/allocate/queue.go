package allocate

// queue is a heap of members, with the one whose turn it is on top.
type queue []*Member

// Less puts first, of two equals, the one that has the pod already. That is
// what keeps a pod from passing back and forth between them.
func (q *queue) Less(i, j int) bool {
	a, b := (*q)[i], (*q)[j]
	if x, y := float64(a.pods-a.base)*a.weight, float64(b.pods-b.base)*b.weight; x != y {
		return x < y
	}
	if x, y := a.Asked > a.pods, b.Asked > b.pods; x != y {
		return x
	}
	return a.rank < b.rank
}

func (q *queue) Len() int      { return len(*q) }
func (q *queue) Swap(i, j int) { (*q)[i], (*q)[j] = (*q)[j], (*q)[i] }
func (q *queue) Push(m any)    { *q = append(*q, m.(*Member)) }

func (q *queue) Pop() any {
	m := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return m
}
