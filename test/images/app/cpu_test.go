package main

import (
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func processTime(t *testing.T) time.Duration {
	t.Helper()
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now); err != nil {
		t.Fatal(err)
	}
	return time.Duration(now.Nano())
}

// Requests that spun until a deadline would share their CPU time, and use far less.
func TestEachOfManyRequestsCostsItsWholeCPUTime(t *testing.T) {
	const requests, each = 200, 2 * time.Millisecond
	before := processTime(t)
	var running sync.WaitGroup
	for range requests {
		running.Go(func() { compute(t.Context(), each) })
	}
	running.Wait()
	if used := processTime(t) - before; used < requests*each {
		t.Errorf("%d requests of %v used %v of CPU time", requests, each, used)
	}
}
