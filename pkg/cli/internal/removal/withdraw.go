package removal

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/serving/pkg/apis/autoscaling"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/handover"
	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
)

// fullModeLabel is on the chart's objects that an observer does without.
const fullModeLabel = "scaling.headroom.dev/mode=full"

// Withdraw undoes what the controller has changed, and leaves the manifests' objects to whoever applied them. It moves no Revision.
func (r *Remover) Withdraw(ctx context.Context) error {
	mode, err := r.controllerEnv(ctx, wiring.ModeEnv)
	if err != nil {
		return err
	}
	if observing, _ := wiring.Observing(mode); observing {
		r.Say("Headroom only observes, so there is nothing to undo.")
		return nil
	}
	if err := r.checkSelectorIsOurs(ctx); err != nil {
		return fmt.Errorf("nothing has changed: %w", err)
	}
	if err := r.checkUnneeded(ctx); err != nil {
		return fmt.Errorf("nothing has changed: %w", err)
	}
	stages := slices.DeleteFunc(r.stages(), func(s stage) bool { return !s.withdraws })
	if err := r.run(ctx, append(stages, stage{title: leftoversTitle, find: r.findLeftovers, do: r.removeLeftovers})); err != nil {
		return err
	}
	r.Say("==> %s", detachTitle)
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	if err := detach(ctx, r.Kube, r.ServingNamespace); err != nil {
		return err
	}
	// Helm deletes what its latest revision has, even one that this command refused. After a refused
	// change to mode observe, it would leave the webhooks and the rights to write.
	full := *r
	full.label = fullModeLabel
	return full.run(ctx, []stage{full.deletion("Delete what only mode full needs", slices.Concat(webhooks, relayParts, rights)...)})
}

// controllerEnv is empty if there is no such variable, or no controller.
func (r *Remover) controllerEnv(ctx context.Context, name string) (string, error) {
	d, err := r.Kube.AppsV1().Deployments(r.SystemNamespace).Get(ctx, "headroom-controller", metav1.GetOptions{})
	if err != nil {
		return "", handover.IgnoreNotFound(err)
	}
	for i := range d.Spec.Template.Spec.Containers {
		for _, env := range d.Spec.Template.Spec.Containers[i].Env {
			if env.Name == name {
				return env.Value, nil
			}
		}
	}
	return "", nil
}

// checkUnneeded refuses while a Revision, or the next deploy's, would be left with no autoscaler.
func (r *Remover) checkUnneeded(ctx context.Context) error {
	const all = "or move all and remove Headroom with 'kn-headroom uninstall'"
	if items, err := r.findDefaultClass(ctx); err != nil {
		return err
	} else if len(items) > 0 {
		return fmt.Errorf("the default class is headroom. First remove %s from Serving's config-autoscaler, %s", handover.DefaultClassKey, all)
	}
	plan, err := r.planHandBack(ctx)
	if err != nil {
		return err
	}
	var owners []string
	for _, e := range slices.Concat(plan.Revisions, plan.Templates) {
		_, ours := e.Changes[autoscaling.ClassAnnotationKey]
		if owner := e.Namespace + "/" + e.Owner; ours && !slices.Contains(owners, owner) && !r.Going(ctx, e.Namespace) {
			owners = append(owners, owner)
		}
	}
	if len(owners) == 0 {
		return nil
	}
	namespace, service, _ := strings.Cut(owners[0], "/")
	return fmt.Errorf("nothing else would scale %s. First move each back, as in 'kn-headroom migrate %s -n %s --to kpa', %s",
		display.Some(owners), service, namespace, all)
}
