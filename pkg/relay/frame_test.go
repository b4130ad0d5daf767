package relay

import (
	"bytes"
	"errors"
	"slices"
	"testing"
	"testing/iotest"
)

func TestIsWake(t *testing.T) {
	for name, test := range map[string]struct {
		frame []byte
		want  bool
	}{
		"a first request":     {wake("a"), true},
		"one request waiting": {report("a", 1, 0), false},
		"one short request":   {report("a", 0.2, 1), false},
		"two Revisions":       {slices.Concat(wake("a"), wake("b")), false},
		"empty":               {nil, false},
		"cut short":           {wake("a")[:30], false},
	} {
		if got := isWake(test.frame); got != test.want {
			t.Errorf("%s: isWake = %v, want %v", name, got, test.want)
		}
	}
}

func FuzzFrame(f *testing.F) {
	for _, seed := range [][]byte{nil, wake("a"), slices.Concat(periodic("a"), periodic("b")), make([]byte, 256), make([]byte, 257), {0x0b, 0x0b, 0x0b}} {
		f.Add(seed, uint8(15))
	}
	f.Fuzz(func(t *testing.T, data []byte, scratch uint8) {
		r := &relay{limits: limits{frameBytes: 256, readingBytes: 1024}}
		frame, err := r.readFrame(iotest.HalfReader(bytes.NewReader(data)), make([]byte, int(scratch)+1))
		if len(data) > r.limits.frameBytes {
			if !errors.Is(err, errOversized) {
				t.Errorf("Reading %d bytes: %v, want %v", len(data), err, errOversized)
			}
		} else if err != nil || !bytes.Equal(frame, data) {
			t.Errorf("Read %q, %v", frame, err)
		}
		if held := r.reading.Load(); held != 0 {
			t.Errorf("%d bytes are still charged", held)
		}
		if isWake(data) && !wellFormed(data) {
			t.Error("A malformed frame is a wake-up")
		}
	})
}
