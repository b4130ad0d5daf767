package tune

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/internal/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/internal/sim"
	"github.com/headroom-autoscaler/headroom/pkg/internal/trace"
)

// Goal is the most that one measure of the wait may be.
type Goal struct {
	// Measure is "mean", "p95" or "p99".
	Measure string
	Seconds float64
}

var goalSyntax = regexp.MustCompile(`^(mean|p95|p99)\s*(?:<=|[=<:≤])(.*)$`)

// ParseGoal reads "p95=1s". A bare number is seconds.
func ParseGoal(text string) (Goal, error) {
	if m := goalSyntax.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text))); m != nil {
		if d, err := annotation.ParseDurationOrSeconds(m[2], 0, trace.MaxLength); err == nil {
			return Goal{Measure: m[1], Seconds: d.Seconds()}, nil
		}
	}
	return Goal{}, errors.New("use mean, p95 or p99 and the longest wait, as in p95=1s")
}

func (g Goal) String() string {
	return fmt.Sprintf("%s wait of at most %v", g.Measure, time.Duration(g.Seconds*float64(time.Second)).Round(time.Microsecond))
}

// Wait is the goal's measure of a result.
func (g Goal) Wait(r *sim.Result) float64 {
	switch g.Measure {
	case "p95":
		return r.Wait.P95
	case "p99":
		return r.Wait.P99
	}
	return r.Wait.Mean
}

// MetBy reports whether every request was served, and soon enough.
func (g Goal) MetBy(r *sim.Result) bool { return r.Unserved == 0 && g.Wait(r) <= g.Seconds }
