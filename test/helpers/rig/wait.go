package rig

import (
	"fmt"
	"time"
)

const pollInterval = 250 * time.Millisecond

// Eventually waits until check returns nil. An error should say what was seen instead: the last one is reported.
func (r *Rig) Eventually(what string, check func() error) {
	r.T.Helper()
	deadline := time.Now().Add(r.Timeout)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			r.T.Fatalf("waited %s for %s: %v", r.Timeout, what, err)
		}
		time.Sleep(pollInterval)
	}
	r.Logf("saw %s", what)
}

// Consistently fails the test if check returns an error at any time in the next d.
func (r *Rig) Consistently(d time.Duration, what string, check func() error) {
	r.T.Helper()
	for began := time.Now(); ; time.Sleep(pollInterval) {
		if err := check(); err != nil {
			r.T.Fatalf("wanted %s for %s, but after %s: %v", what, d, time.Since(began).Round(time.Millisecond), err)
		}
		if time.Since(began) >= d {
			r.Logf("saw %s for %s", what, d)
			return
		}
	}
}

// Equal is the result of a check that compares two values.
func Equal[T comparable](got, want T) error {
	if got != want {
		return fmt.Errorf("got %v, want %v", got, want)
	}
	return nil
}
