package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/headroom-autoscaler/headroom/pkg/sim"
)

const (
	// maxRetries bounds the time that a run takes.
	maxRetries = 100
	// maxSlowdown is a percentage.
	maxSlowdown = 1000
)

// requestFlags say what becomes of a trace's requests: how they slow each other, and what their callers put up with.
type requestFlags struct {
	app    sim.App
	limits sim.Limits
}

func (f *requestFlags) addTo(flags *pflag.FlagSet) {
	flags.Float64Var(&f.app.Cores, "cores", 0, "Requests that a pod serves at full speed; more share it evenly (default: any number)")
	flags.Var((*slowdown)(&f.app.Slowdown), "slowdown", "How much slower each further request on a pod makes all of its requests, as in 12%")
	flags.Float64Var(&f.app.BackendLimit, "backend-limit", 0, "Requests that all pods together serve at full speed, as behind one database (default: any number)")
	flags.Var((*typedDuration)(&f.limits.Patience), "patience", "How long a trace's callers wait for a slot before they give up (default: until the Service's timeoutSeconds)")
	flags.Var((*typedDuration)(&f.limits.ClientTimeout), "client-timeout", "How long callers wait for the whole answer (default: no limit)")
	flags.Int32Var(&f.limits.Retries, "retries", 0, "Times that a caller who gives up sends again")
}

// check is told whether the traffic is recorded.
func (f *requestFlags) check(flags *pflag.FlagSet, recorded bool) error {
	const alone = "use a number from 1 to %d, as a request that is alone takes the time that the trace gives"
	outOfRange := func(name string, requests float64) bool {
		return flags.Changed(name) && !(requests >= 1 && requests <= sim.MaxLoad) // NaN is out of range too.
	}
	switch {
	case outOfRange("cores", f.app.Cores):
		return fmt.Errorf("--cores %g: "+alone, f.app.Cores, sim.MaxLoad)
	case outOfRange("backend-limit", f.app.BackendLimit):
		return fmt.Errorf("--backend-limit %g: "+alone, f.app.BackendLimit, sim.MaxLoad)
	case f.limits.Retries < 0 || f.limits.Retries > maxRetries:
		return fmt.Errorf("--retries %d: use a number from 0 to %d", f.limits.Retries, maxRetries)
	case !recorded && f.app.Slows():
		return errors.New("--cores, --slowdown and --backend-limit need a --trace: the requests of --load end only at a later step")
	case !recorded && f.limits != sim.Limits{}:
		return errors.New("--patience, --client-timeout and --retries need a --trace: the requests of --load end only at a later step")
	case f.limits.Retries > 0 && f.limits.Patience == 0 && f.limits.ClientTimeout == 0:
		return errors.New("--retries needs callers who give up: add --patience or --client-timeout")
	}
	return nil
}

// slowdown is a fraction that is typed as a percentage. It needs the sign, as 0.5 could mean either.
type slowdown float64

func (s *slowdown) String() string {
	if *s == 0 {
		return "0"
	}
	return fmt.Sprintf("%.4g%%", 100*float64(*s))
}

func (s *slowdown) Type() string { return "percent" }

func (s *slowdown) Set(text string) error {
	number, signed := strings.CutSuffix(strings.TrimSpace(text), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if valid := err == nil && percent >= 0 && percent <= maxSlowdown; !valid || !signed && percent != 0 {
		return fmt.Errorf("use a percentage with its sign, as in 12%%, up to %d%%", maxSlowdown)
	}
	*s = slowdown(percent / 100)
	return nil
}
