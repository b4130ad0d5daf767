package sim

import "math"

// heap gives up its values lowest key first. It is the inner loop of a run,
// where container/heap would box every entry.
type heap[T any] []entry[T]

type entry[T any] struct {
	key   int64
	value T
}

// firstKey is the lowest key, or the highest possible if there is none.
func (h *heap[T]) firstKey() int64 {
	if len(*h) == 0 {
		return math.MaxInt64
	}
	return (*h)[0].key
}

// first is the value of firstKey, if there is one.
func (h *heap[T]) first() T { return (*h)[0].value }

func (h *heap[T]) push(key int64, value T) {
	s := append(*h, entry[T]{key, value})
	for i := len(s) - 1; i > 0 && s[i].key < s[(i-1)/2].key; i = (i - 1) / 2 {
		s[i], s[(i-1)/2] = s[(i-1)/2], s[i]
	}
	*h = s
}

func (h *heap[T]) pop() T {
	s := *h
	first, last := s[0].value, len(s)-1
	s[0], s[last] = s[last], entry[T]{}
	s = s[:last]
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && s[child+1].key < s[child].key {
			child++
		}
		if s[i].key <= s[child].key {
			break
		}
		s[i], s[child] = s[child], s[i]
	}
	*h = s
	return first
}
