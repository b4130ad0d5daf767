package relay

import (
	"context"
	"sync"
	"time"
)

// messageOverhead is charged for each message, so that empty ones are bounded too.
const messageOverhead = 128

// message is shared by every queue, and never changed.
type message struct {
	data    []byte
	arrived time.Time
	// wake marks an activator's report of an idle Revision's first request.
	wake bool
	// status marks the relay's own word to a subscriber; the rest are frames.
	status bool
}

func (m message) size() int { return cap(m.data) + messageOverhead }

// queue holds the messages for one destination. Adding never blocks.
type queue struct {
	limit int
	ready chan struct{}

	mu       sync.Mutex
	messages []message
	bytes    int
	// busy is whether the consumer holds a message that it has not finished with.
	busy bool
}

func newQueue(limit int) *queue {
	return &queue{limit: limit, ready: make(chan struct{}, 1)}
}

// push adds m, and returns how many older messages made room for it.
func (q *queue) push(m message) (dropped int) {
	q.mu.Lock()
	q.messages = append(q.messages, m)
	q.bytes += m.size()
	if q.bytes > q.limit {
		// Freeing a quarter at once keeps the cost per message constant. Wake-ups
		// go last, because no later report repeats them at once.
		enough := q.limit / 4 * 3
		dropped = q.remove(func(old message) bool { return q.bytes > enough && !old.wake })
		dropped += q.remove(func(message) bool { return q.bytes > enough })
	}
	q.mu.Unlock()
	select {
	case q.ready <- struct{}{}:
	default:
	}
	return dropped
}

// expire drops the messages that are stale, and returns how many were.
func (q *queue) expire(stale func(message) bool) int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.remove(stale)
}

// remove offers messages to drop oldest first, with q.bytes kept up to date.
func (q *queue) remove(drop func(message) bool) int {
	kept := q.messages[:0]
	for _, m := range q.messages {
		if drop(m) {
			q.bytes -= m.size()
		} else {
			kept = append(kept, m)
		}
	}
	dropped := len(q.messages) - len(kept)
	clear(q.messages[len(kept):])
	q.messages = kept
	return dropped
}

// pop waits for the oldest message. It is false once ctx has ended.
func (q *queue) pop(ctx context.Context) (message, bool) {
	for ctx.Err() == nil {
		if m, ok := q.take(); ok {
			return m, true
		}
		select {
		case <-q.ready:
		case <-ctx.Done():
		}
	}
	return message{}, false
}

func (q *queue) take() (message, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.busy = len(q.messages) > 0; !q.busy {
		return message{}, false
	}
	m := q.messages[0]
	q.messages[0] = message{}
	if len(q.messages) == 1 {
		q.messages = q.messages[:0] // The usual case keeps its array.
	} else {
		q.messages = q.messages[1:]
	}
	q.bytes -= m.size()
	return m, true
}

// idle says whether everything pushed has been dealt with.
func (q *queue) idle() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.messages) == 0 && !q.busy
}
