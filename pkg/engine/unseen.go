package engine

import "time"

// seenWithin is how long a pod that was asked for may take to show in the cache.
const seenWithin = 2 * time.Second

// unseen is the pods that a Revision gave up before its Pool or its Service could have counted them.
type unseen struct {
	until time.Duration
	pods  int32
}

func (u *unseen) moved(now time.Duration, from, to int32) {
	u.expire(now)
	if to > from {
		u.until = now + seenWithin
	} else if now < u.until {
		u.pods += from - to
	}
}

func (u *unseen) expire(now time.Duration) {
	if now >= u.until {
		u.pods = 0
	}
}
