package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/sim"
)

// parseSteps reads "0s=4,5m=9".
func parseSteps(text string) ([]sim.Step, error) {
	var steps []sim.Step
	for part := range strings.SplitSeq(text, ",") {
		if part = strings.TrimSpace(part); part == "" {
			continue
		}
		step, err := parseStep(part)
		if err != nil {
			return nil, fmt.Errorf("--load %q: %w", part, err)
		}
		steps = append(steps, step)
	}
	if len(steps) == 0 {
		return nil, errors.New("--load has no step: use TIME=REQUESTS, as in 0s=4,5m=9")
	}
	slices.SortFunc(steps, func(a, b sim.Step) int { return cmp.Compare(a.At, b.At) })
	for i := 1; i < len(steps); i++ {
		if steps[i].At == steps[i-1].At {
			return nil, fmt.Errorf("--load has two steps at %v", steps[i].At)
		}
	}
	return steps, nil
}

func parseStep(text string) (sim.Step, error) {
	when, count, ok := strings.Cut(text, "=")
	if !ok {
		return sim.Step{}, errors.New("use TIME=REQUESTS, as in 0s=4,5m=9")
	}
	var at typedDuration
	if err := at.Set(when); err != nil {
		return sim.Step{}, err
	}
	load, err := strconv.Atoi(strings.TrimSpace(count))
	if err != nil || load < 0 || load > sim.MaxLoad {
		return sim.Step{}, fmt.Errorf("use a whole number of requests from 0 to %d", sim.MaxLoad)
	}
	return sim.Step{At: time.Duration(at), Load: load}, nil
}
