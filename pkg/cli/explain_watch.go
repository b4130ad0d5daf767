package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/inquire"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
)

const watchEvery = 2 * time.Second

// watch runs until it is interrupted. Once it has printed anything it outlasts
// errors, since a restart of something may be the very thing being watched.
func (e *explainer) watch(ctx context.Context, out, errOut io.Writer) error {
	var shown []byte
	var trouble string
	for ; ctx.Err() == nil; _ = inquire.Pause(ctx, watchEvery) {
		f, err := e.find(ctx)
		if ctx.Err() != nil {
			break
		} else if err != nil && (shown == nil || apierrors.IsUnauthorized(err)) {
			return err
		}
		if problem := errors.Join(err, f.Failure); problem != nil {
			f.Notes = append(f.Notes, problem.Error())
		}
		if now := strings.Join(f.Notes, "\n"); now != trouble {
			trouble = now
			writeWarnings(errOut, f.Notes...)
		}
		if err != nil || bytes.Equal(gist(f.Answer), shown) {
			continue
		}
		if e.format != outputJSON {
			fmt.Fprintf(out, "--- %s\n", f.Time.Local().Format(time.TimeOnly))
		}
		if err := e.print(out, f.Answer); err != nil {
			return err
		}
		shown = gist(f.Answer)
	}
	return nil
}

// gist is an Answer without the figures that are different each time.
func gist(answer *explain.Answer) []byte {
	var text bytes.Buffer
	for _, r := range answer.Revisions {
		if d := r.Decision; d != nil {
			steady := *d
			steady.Load, steady.DataAgeSeconds, steady.Steps = math.Round(d.Load), 0, nil
			for _, step := range d.Steps {
				steady.Steps = append(steady.Steps, explain.Step{Rule: step.Rule, Pods: step.Pods})
			}
			r.Decision = &steady
		}
		r.Changes, r.ChangesFrom = r.Changes[max(len(r.Changes)-1, 0):], nil
		_ = json.NewEncoder(&text).Encode(r) // It was decoded from JSON.
	}
	return text.Bytes()
}
