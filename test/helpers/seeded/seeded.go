// Package seeded makes property tests draw the same cases on every run. A
// package that has such tests imports it. -rapid.seed=0 draws new cases.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // It defines the flag.
)

func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}
