package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log"
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

func work(hashes int) {
	var sum [sha256.Size]byte
	for range hashes {
		sum = sha256.Sum256(sum[:])
	}
}

// compute works until it has had d of CPU time, however long that takes. It gives way after each
// small piece, so that requests share the CPU evenly.
func compute(ctx context.Context, d time.Duration) {
	for d > 0 && ctx.Err() == nil {
		runtime.LockOSThread()
		began := threadTime()
		work(2000)
		d -= threadTime() - began
		runtime.UnlockOSThread()
		runtime.Gosched()
	}
}

func threadTime() time.Duration {
	var t unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &t); err != nil {
		log.Fatalf("reading the thread's CPU time: %v", err)
	}
	return time.Duration(t.Nano())
}

// burn spins for a share of every tenth of a second, until d has passed.
func burn(ctx context.Context, d time.Duration, millicores int) {
	const slice = 100 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, d)
	defer cancel()
	for ctx.Err() == nil {
		begin := time.Now()
		for ctx.Err() == nil && time.Since(begin) < slice*time.Duration(millicores)/1000 {
			work(100)
		}
		sleep(ctx, slice-time.Since(begin))
	}
}

// cpuLimit returns the quota that the kernel holds for this container, in millicores, or 0 if there is none.
func cpuLimit() int64 {
	limit := readCgroup("cpu.max")
	if limit == "" {
		limit = readCgroup("cpu/cpu.cfs_quota_us") + readCgroup("cpu/cpu.cfs_period_us")
	}
	var quota, period int64
	if _, err := fmt.Sscan(limit, &quota, &period); err != nil || quota < 0 { // No limit is "max" in v2 and -1 in v1.
		return 0
	}
	return quota * 1000 / period
}

func readCgroup(file string) string {
	content, _ := os.ReadFile("/sys/fs/cgroup/" + file) // Each cgroup version lacks the other's files.
	return string(content)
}
