package checkup

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/pkg/relay/attachment"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
	"github.com/headroom-autoscaler/headroom/pkg/source/podstate"
)

// reportPath is what the API says of the way that the activators' reports take.
type reportPath struct {
	service *corev1.Service
	relays  int32
	record  attachment.Record
}

func (d *Doctor) adviser() wiring.Adviser {
	return wiring.Adviser{ServingNamespace: d.ServingNamespace, SystemNamespace: d.SystemNamespace}
}

// readPath returns NotFound only if Serving's own Service is missing.
func (d *Doctor) readPath(ctx context.Context) (p reportPath, err error) {
	services := d.Kube.CoreV1().Services(d.ServingNamespace)
	if p.service, err = services.Get(ctx, wiring.Autoscaler, metav1.GetOptions{}); err != nil {
		return p, err
	}
	if relay, err := d.Kube.AppsV1().Deployments(d.ServingNamespace).Get(ctx, wiring.Relay, metav1.GetOptions{}); err == nil {
		p.relays = relay.Status.ReadyReplicas
	} else if !apierrors.IsNotFound(err) {
		return p, err
	}
	if upstream, err := services.Get(ctx, wiring.Upstream, metav1.GetOptions{}); err == nil {
		p.record = wiring.DecodeRecord(upstream.Annotations[wiring.RecordKey])
	} else if !apierrors.IsNotFound(err) {
		return p, err
	}
	if wiring.Attached(p.service) == p.record.Since.IsZero() {
		p.record = attachment.Record{} // The selector has changed since.
	}
	return p, nil
}

// relay looks for an outage first, and believes the record only while a controller is there to keep it true.
func (d *Doctor) relay(ctx context.Context) (Result, error) {
	p, err := d.readPath(ctx)
	if apierrors.IsNotFound(err) {
		return d.noServing()
	} else if err != nil {
		return Result{}, err
	}
	adviser, attached := d.adviser(), wiring.Attached(p.service)
	unwatched := d.controllerIsDown(ctx)
	switch {
	case attached && p.relays == 0:
		return found(Failed, "The activators' reports go to the relay, and no relay is ready. Every Knative service is at risk.", adviser.SendBack())
	case attached && unwatched && d.noActivatorReady(ctx):
		return found(Failed, "The activators' reports go to the relay, no activator is ready, and no controller answers. Every Knative service is at risk.", adviser.SendBack())
	case p.relays == 0:
		return found(Failed, "No relay is ready.", "The controller deploys it, and it turns ready once it has reached the stock autoscaler. See why none has: "+adviser.Describe())
	case !attached && (unwatched || p.record.State == ""):
		return found(Failed, "The relay is ready, but Serving's autoscaler Service does not lead to it.",
			"Do not change its selector: the controller does that once the relay answers it. If the controller runs, read the events: "+adviser.Describe())
	}
	return d.attachment(p)
}

func (d *Doctor) attachment(p reportPath) (Result, error) {
	finding, fix := d.adviser().Advise(p.record)
	switch {
	case p.record.State == attachment.Moving || p.record.State == "":
		return found(Warning, finding, fix)
	case p.record.State != attachment.Attached:
		return found(Failed, finding, fix)
	case p.relays == 1:
		return found(Warning, "Attached, but only one relay is ready.", "See why: "+d.adviser().Describe())
	}
	return ok("Attached, with %d relays ready.", p.relays)
}

// noActivatorReady is false if the pods cannot be read.
func (d *Doctor) noActivatorReady(ctx context.Context) bool {
	list, err := d.Kube.CoreV1().Pods(d.ServingNamespace).List(ctx, metav1.ListOptions{LabelSelector: wiring.PodSelector})
	if err != nil {
		return false
	}
	activators := wiring.SortList(list).Activators
	return len(activators) > 0 && !slices.ContainsFunc(activators, podstate.Ready)
}

func (d *Doctor) activators(context.Context) (Result, error) {
	controller, err := d.controller()
	switch {
	case err != nil:
		return noController()
	case controller.Activators == 0:
		return found(Failed, "No activator is ready.", fmt.Sprintf("See why: kubectl -n %s logs deployment/%s", d.ServingNamespace, wiring.Activator))
	case controller.Unheard > 0:
		return found(Failed, fmt.Sprintf("%d ready, but the reports of %d do not arrive, so no Revision scales down.", controller.Activators, controller.Unheard),
			"Mend what the relay's check finds. If it finds nothing and this lasts, replace the activators: "+d.adviser().ReplaceActivators())
	}
	return ok("Reports arrive from %d of %[1]d.", controller.Activators)
}
