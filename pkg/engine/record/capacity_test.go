package record

import (
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/capacity"
)

func TestACapacityIsStored(t *testing.T) {
	const text = `{"v":1,"replicas":4,"capacity":{"perSecond":4.75,"answerMicros":210000}}`
	got, err := Decode(text, noon)
	if want := (capacity.Memory{Capacity: 4.75, Answer: 210 * time.Millisecond}); err != nil || got.Memory.Capacity != want || Encode(&got, noon) != text {
		t.Errorf("read %+v, %v, and wrote %s", got.Memory.Capacity, err, Encode(&got, noon))
	}
}

func TestACapacityOutOfRangeIsLeftOutAndTheRestStands(t *testing.T) {
	for _, field := range []string{`{}`, `{"perSecond":-1}`, `{"perSecond":1e-30}`, `{"perSecond":1e30}`, `{"perSecond":5,"answerMicros":-1}`, `{"perSecond":5,"answerMicros":9000000000000000000}`} {
		got, err := Decode(`{"v":1,"replicas":4,"capacity":`+field+`}`, noon)
		if err != nil || got.Replicas != 4 || got.Memory.Capacity != (capacity.Memory{}) {
			t.Errorf("%s: read %+v, %v", field, got, err)
		}
	}
}
