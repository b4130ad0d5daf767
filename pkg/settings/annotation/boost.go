package annotation

import (
	"errors"
	"math"
	"strings"
	"time"
)

const (
	maxBoostFactor = 100
	maxBoostCores  = 1000
)

// Boost is what the startup-cpu-boost keys ask for. The zero value is no boost.
type Boost struct {
	// Factor multiplies CPU, and AddMilli adds millicores to it. At most one is set.
	Factor   float64
	AddMilli int64
	// Hold keeps the boost this long after the pod is Ready.
	Hold time.Duration
	// Timeout ends the boost of a pod this old; 0 is the progress deadline.
	Timeout time.Duration
}

// IsSet reports whether the Boost would raise anything.
func (b Boost) IsSet() bool { return b.Factor > 1 || b.AddMilli > 0 }

// ResolveBoost reads the boost keys, which work on any class. A bad amount is
// no boost, and a bad time is its default.
func ResolveBoost(annotations map[string]string, d Defaults) (boost Boost, errs []Problem) {
	r := reader{annotations: annotations, defaults: d}
	return r.boost(), r.errors
}

func (r *reader) boost() Boost {
	b, _ := read(r, keyBoost, parseBoost)
	b.Hold, _ = read(r, keyBoostHold, duration(0, time.Hour))
	b.Timeout, _ = read(r, keyBoostTimeout, duration(time.Second, day))
	switch {
	case !r.has(keyBoost):
		r.warn(keyBoostHold, "has no effect without %s", keyBoost.name)
		r.warn(keyBoostTimeout, "has no effect without %s", keyBoost.name)
	case b.Timeout > 0 && b.Hold >= b.Timeout:
		r.warn(keyBoostHold, "is cut short: %s ends the boost %s after the pod is created", keyBoostTimeout.name, FormatDuration(b.Timeout))
	}
	return b
}

func parseBoost(text string) (Boost, error) {
	text = tidy(text)
	if amount, ok := strings.CutPrefix(text, "+"); ok {
		milli, err := parseMillicores(amount)
		return Boost{AddMilli: milli}, err
	}
	factor, ok := cutSuffix(text, "x")
	if !ok {
		factor, ok = strings.CutPrefix(text, "x")
	}
	if !ok {
		return Boost{}, errors.New(`it is a factor that ends in "x", or an amount of CPU that starts with "+"`)
	}
	n, err := number(1, maxBoostFactor)(factor)
	return Boost{Factor: n}, err
}

// parseMillicores reads "500m", or cores as in "1.5".
func parseMillicores(text string) (int64, error) {
	if milli, ok := cutSuffix(text, "m"); ok {
		n, err := whole(1, maxBoostCores*1000)(milli)
		return int64(n), err
	}
	cores, err := number(0.001, maxBoostCores)(text)
	return int64(math.Round(cores * 1000)), err
}
