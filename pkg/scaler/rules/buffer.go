package rules

import (
	"math"
	"time"
)

// inForce is the buffer after idle time with no request.
func (b Buffer) inForce(idle time.Duration) Buffer {
	if b.IdleTimeout > 0 && idle >= b.IdleTimeout {
		return Buffer{}
	}
	return b
}

// Add returns demand plus its spare pods. With "6, 20%", 5 gives 11 and 100 gives 120.
func (b Buffer) Add(demand int32) int32 {
	return saturate(int64(demand) + max(int64(b.Pods), percentOf(demand, b.Percent)))
}

// Remove returns the highest demand that pods cover, buffer included.
func (b Buffer) Remove(pods int32) int32 {
	return saturate(min(int64(pods)-int64(b.Pods), int64(pods)*100/(100+int64(b.Percent))))
}

// percentOf rounds up, in exact integers.
func percentOf(pods, percent int32) int64 {
	return (int64(pods)*int64(percent) + 99) / 100
}

func saturate(pods int64) int32 {
	return int32(min(max(pods, 0), math.MaxInt32))
}
