// Package removal takes Headroom out of a cluster, in an order in which every
// Knative service keeps working after each step.
//
// It keeps no state. Each step looks at the cluster afresh, so a run that was
// interrupted is finished by another.
package removal

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/handover"
)

const (
	poll           = 250 * time.Millisecond
	leftoversTitle = "Remove Headroom's conditions and records"
	detachTitle    = "Give the activators back to the stock autoscaler, and delete the relay"
)

// Remover removes one installation.
type Remover struct {
	handover.Cluster
	Dynamic dynamic.Interface

	SystemNamespace, ServingNamespace string
	// KeepTemplates leaves the Services' templates to whoever owns their manifests.
	KeepTemplates bool
	// NoRestart leaves the mark of the stock autoscaler's restart on its pod template.
	NoRestart bool
	// Timeout limits each wait.
	Timeout time.Duration

	// label takes the place of ownLabel, if it is set.
	label string
}

// Step is one part of a Plan.
type Step struct {
	Title string `json:"title"`
	// Items are what it would change, as things stand.
	Items []string `json:"items"`
}

// Plan is the Steps that have something to do, in order.
type Plan struct {
	Steps []Step `json:"steps"`
	// Notes say what is lost, or left for the user to do.
	Notes []string `json:"notes"`
}

// stage finds what is left to do, and does it.
type stage struct {
	title string
	find  func(context.Context) (items []string, err error)
	do    func(context.Context) error
	// withdraws is set on those that Withdraw takes too.
	withdraws bool
}

// The Revisions go back while Headroom still scales those that have not, and
// the relay goes only when no controller is left to put it back.
func (r *Remover) stages() []stage {
	return []stage{
		{"Make the KPA the default class again", r.findDefaultClass, r.resetDefaultClass, false},
		{"Restart the stock autoscaler, to take Headroom's mark off its pod template", r.findRestartMark, r.removeRestartMark, true},
		{"Hand Revisions and templates back to the KPA", r.findOurs, r.handBack, false},
		r.deletion("Delete the webhook configurations", webhooks...),
		{"Stop the controller and the webhook", r.findOwnPods, r.stop, true},
		{leftoversTitle, r.findLeftovers, r.finishHandBack, false},
		{"End startup boosts", r.findBoosts, r.endBoosts, true},
		{"Restore the bounds that overrides changed", r.findOverridden, r.restoreOverridden, true},
		{detachTitle, r.findRelay, r.removeRelay, false},
		r.deletion("Delete the rest", rest...),
	}
}

// Plan changes nothing. It fails if the removal could not be finished safely.
func (r *Remover) Plan(ctx context.Context) (*Plan, error) {
	if err := r.checkSelectorIsOurs(ctx); err != nil {
		return nil, err
	}
	handBack, err := r.planHandBack(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.Check(ctx, handBack); err != nil {
		return nil, err
	}
	r.NoteShortages(ctx, handBack)
	r.NoteDefaults(ctx, handBack)
	losses, err := r.losses(ctx)
	if err != nil {
		return nil, err
	}
	p := &Plan{Steps: []Step{}, Notes: append(handBack.Notes, losses...)}
	for _, s := range r.stages() {
		items, err := s.find(ctx)
		if err != nil {
			return nil, err
		}
		if len(items) > 0 {
			p.Steps = append(p.Steps, Step{s.title, items})
		}
	}
	return p, nil
}

// Run takes each step that has something to do by the time that it comes.
func (r *Remover) Run(ctx context.Context) error { return r.run(ctx, r.stages()) }

func (r *Remover) run(ctx context.Context, stages []stage) error {
	for _, s := range stages {
		items, err := s.find(ctx)
		if err == nil && len(items) > 0 {
			r.Say("==> %s", s.title)
			err = s.do(ctx)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s.title, err)
		}
	}
	return nil
}

func (r *Remover) await(ctx context.Context, what string, done wait.ConditionWithContextFunc) error {
	if err := wait.PollUntilContextTimeout(ctx, poll, r.Timeout, true, done); err != nil {
		return fmt.Errorf("waiting for %s: %w", what, err)
	}
	return nil
}
