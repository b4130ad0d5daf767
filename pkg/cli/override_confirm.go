package cli

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

// askBeforeLifting is for whoever means to add a Freeze to a cap, and would replace the cap with it.
func (o *overrideSetOptions) askBeforeLifting(cmd *cobra.Command, old, next *v1alpha1.ScaleOverride) error {
	lost := lifted(old, next, time.Now())
	if lost == "" || o.yes || !isTerminal(cmd.InOrStdin()) {
		return nil
	}
	question := fmt.Sprintf("Override %s is open, and replacing it lifts %s. Go on?", old.Name, display.Printable(lost))
	if !confirm(cmd.Context(), cmd.InOrStdin(), cmd.ErrOrStderr(), question) {
		return errors.New("nothing has changed: give another --name to keep both")
	}
	o.yes = true // A conflict with the controller's status write must not ask again.
	return nil
}

// lifted describes what old sets now, and next does not.
func lifted(old, next *v1alpha1.ScaleOverride, now time.Time) string {
	if !isOpen(old, now) {
		return ""
	}
	lost := old.Spec
	if !isOpen(next, now) {
		return describeEffect(&lost)
	}
	if next.Spec.MinScale != nil {
		lost.MinScale = nil
	}
	if next.Spec.MaxScale != nil {
		lost.MaxScale = nil
	}
	if next.Spec.ScaleBuffer != nil {
		lost.ScaleBuffer = nil
	}
	if next.Spec.Action == lost.Action {
		lost.Action = ""
	}
	return describeEffect(&lost)
}

func isOpen(o *v1alpha1.ScaleOverride, now time.Time) bool {
	rule, problems := override.Parse(o)
	if problems != nil {
		return false
	}
	_, open := rule.Schedule.Open(now)
	return open
}

// isTerminal reports whether a command's reader or writer is one.
func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) //nolint:gosec // A descriptor is small.
}
