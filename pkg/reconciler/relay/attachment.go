package relay

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-autoscaler/headroom/pkg/relay/attachment"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
	"github.com/headroom-autoscaler/headroom/pkg/source/podstate"
)

// advance takes one step of the attachment's state machine.
func (r *reconciler) advance(ctx context.Context, p path) error {
	before := r.recall(p.upstream)
	next, action := attachment.Step(before, r.gather(ctx, p, before), r.now().UTC())
	if err := r.act(ctx, p, next, action); err != nil {
		// A conflict is somebody else's write, which the next pass takes in.
		if !apierrors.IsConflict(err) {
			r.announce(ctx, p, corev1.EventTypeWarning, "AttachmentFailed", err.Error())
		}
		return err
	}
	if next.State != before.State {
		r.announceState(ctx, p, next)
	}
	return nil
}

func (r *reconciler) gather(ctx context.Context, p path, record attachment.Record) attachment.Evidence {
	found := r.survey(ctx, p.service, p.pods)
	evidence := attachment.Evidence{
		Selector:   attachment.Elsewhere,
		Managed:    r.manageSelector,
		KPAReady:   slices.ContainsFunc(p.pods.Autoscalers, podstate.Ready),
		Relays:     found.relays,
		Activators: found.activators,
	}
	switch p.service.Spec.Selector[wiring.AppLabel] {
	case wiring.Autoscaler:
		evidence.Selector = attachment.ToKPA
	case wiring.Relay:
		evidence.Selector = attachment.ToRelay
		evidence.WouldRevert = r.manageSelector && record.State == attachment.Moving && r.wouldRevert(ctx, p.service)
	}
	if p.kpa != nil {
		evidence.Restarted, _ = time.Parse(time.RFC3339Nano, p.kpa.Spec.Template.Annotations[wiring.RestartKey]) // No mark, no restart.
	}
	return evidence
}

// wouldRevert tries in a dry run what the Service's owner does when it sees a restart.
// The Knative Operator is such an owner.
func (r *reconciler) wouldRevert(ctx context.Context, service *corev1.Service) bool {
	if metav1.GetControllerOf(service) == nil {
		return false
	}
	result, err := r.kube.CoreV1().Services(service.Namespace).Patch(ctx, service.Name, types.MergePatchType, wiring.SelectorPatch(service, wiring.Autoscaler),
		metav1.PatchOptions{FieldManager: wiring.FieldManager + "-probe", DryRun: []string{metav1.DryRunAll}})
	return err != nil || !wiring.Attached(result)
}

// act takes an action and stores the record, in the order that is safe if only the first lands.
func (r *reconciler) act(ctx context.Context, p path, next attachment.Record, action attachment.Action) error {
	before := r.record
	switch action {
	case attachment.Attach:
		// The record tells the webhook to keep the selector, and counts the try.
		if err := r.save(ctx, p, next); err != nil {
			r.record = before
			return err
		}
		if err := r.point(ctx, p.service, wiring.Relay); err != nil {
			return err
		}
		r.announce(ctx, p, corev1.EventTypeNormal, "RelayAttached", "The Service now leads to Headroom's relay, which passes every report on.")
		return nil
	case attachment.Detach:
		// The rescue does not depend on the record.
		saveErr := r.save(ctx, p, next)
		if err := r.point(ctx, p.service, wiring.Autoscaler); err != nil {
			return errors.Join(err, saveErr)
		}
		r.announce(ctx, p, corev1.EventTypeWarning, "RelayDetached", "The reports cannot pass through the relay, so the Service leads to the stock autoscaler again.")
		return saveErr
	case attachment.Restart:
		// The restart leaves its own mark, and one that fails must not count.
		if err := r.restartKPA(ctx, p, next.Restarted); err != nil {
			next.Restarted, next.Restarts, next.Outage = before.Restarted, before.Restarts, before.Outage
			return errors.Join(err, r.save(ctx, p, next))
		}
		r.announce(ctx, p, corev1.EventTypeNormal, "AutoscalerRestarted", "Restarted the stock autoscaler once, to move the activators' connections to the relay.")
	}
	return r.save(ctx, p, next)
}

// point makes Serving's autoscaler Service lead to the pods of app.
func (r *reconciler) point(ctx context.Context, service *corev1.Service, app string) error {
	if _, err := r.kube.CoreV1().Services(service.Namespace).Patch(ctx, service.Name, types.MergePatchType,
		wiring.SelectorPatch(service, app), metav1.PatchOptions{FieldManager: wiring.FieldManager}); err != nil {
		return fmt.Errorf("pointing Service %s/%s at %s=%s: %w", service.Namespace, service.Name, wiring.AppLabel, app, err)
	}
	return nil
}

// restartKPA fails if the Deployment has changed since its mark was read.
func (r *reconciler) restartKPA(ctx context.Context, p path, at time.Time) error {
	if p.kpa == nil {
		return errors.New("the stock autoscaler needs a restart, but its Deployment could not be read")
	}
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"spec":{"template":{"metadata":{"annotations":{%q:%q}}}}}`,
		p.kpa.ResourceVersion, wiring.RestartKey, at.Format(time.RFC3339Nano))
	if _, err := r.kube.AppsV1().Deployments(r.servingNamespace).Patch(ctx, wiring.Autoscaler, types.MergePatchType, patch,
		metav1.PatchOptions{FieldManager: wiring.FieldManager}); err != nil {
		return fmt.Errorf("restarting the stock autoscaler: %w", err)
	}
	return nil
}
