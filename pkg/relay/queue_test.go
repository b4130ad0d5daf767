package relay

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

func TestQueueIsBoundedOrderedAndAccountsForEveryMessage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		q := newQueue(4000)
		pushed, gone := 0, 0
		var last time.Time
		t.Repeat(map[string]func(*rapid.T){
			"push": func(t *rapid.T) {
				pushed++
				gone += q.push(message{
					data:    make([]byte, rapid.IntRange(0, 2000).Draw(t, "size")),
					wake:    rapid.Bool().Draw(t, "wake"),
					arrived: time.Unix(int64(pushed), 0),
				})
			},
			"take": func(t *rapid.T) {
				if m, ok := q.take(); ok {
					if !m.arrived.After(last) {
						t.Fatalf("Message %d came after %d", m.arrived.Unix(), last.Unix())
					}
					gone, last = gone+1, m.arrived
				}
			},
			"": func(t *rapid.T) {
				size := 0
				for _, m := range q.messages {
					size += m.size()
				}
				if size != q.bytes || size > q.limit || pushed != gone+len(q.messages) {
					t.Fatalf("Holds %d bytes and counts %d; %d pushed, %d gone, %d left", size, q.bytes, pushed, gone, len(q.messages))
				}
			},
		})
	})
}

func TestFullQueueKeepsWakeUps(t *testing.T) {
	q := newQueue(4000)
	q.push(message{data: wake("a"), wake: true})
	for range 1000 {
		q.push(message{data: periodic("b")})
	}
	if m, _ := q.take(); !m.wake {
		t.Error("Periodic frames pushed the wake-up out")
	}
}
