package checkup

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"knative.dev/serving/pkg/apis/autoscaling"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/inquire"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// takenUpWithin is how soon a class that runs gives a new PodAutoscaler a status.
const takenUpWithin = 30 * time.Second

// scraping has the controller try the pods of every class, so that a
// NetworkPolicy or a mesh shows before a Service is moved.
func (d *Doctor) scraping(ctx context.Context) (Result, error) {
	if _, err := d.controller(); err != nil {
		return noController()
	}
	revisions, unasked, err := d.scrape(ctx)
	if err != nil {
		return Result{}, err
	}
	var asked, answered int32
	var silent []string
	status := Warning
	for i := range revisions {
		r := &revisions[i]
		if r.Scrape == nil {
			continue
		}
		if asked, answered = asked+r.Scrape.Asked, answered+r.Scrape.Answered; 2*r.Scrape.Answered < r.Scrape.Asked {
			if silent = append(silent, r.Namespace+"/"+r.Name); r.Mode != explain.Other {
				status = Failed
			}
		}
	}
	var gap string
	names := slices.Sorted(maps.Keys(unasked))
	if len(names) > 0 {
		gap = fmt.Sprintf(" The controller could not be asked in namespace %s: %v.", display.Some(names), unasked[names[0]])
	}
	switch {
	case len(silent) > 0:
		return found(status, "The controller cannot read the pods of "+display.Some(silent)+". Under Headroom, such a Revision does not scale down."+gap,
			fmt.Sprintf("In your NetworkPolicy or mesh, let namespace %s reach those pods on port 9090.", d.SystemNamespace))
	case gap != "":
		return found(Warning, fmt.Sprintf("%d of %d pods answered.%s", answered, asked, gap), clearInquiries(names[0]))
	case asked == 0:
		return found(Skipped, "No Revision has a ready pod to try.", "")
	}
	return ok("%d of %d pods answered.", answered, asked)
}

// scrape also returns why, by namespace, it has no answer. The controller is known to run, so that fails no other namespace.
func (d *Doctor) scrape(ctx context.Context) (revisions []explain.Revision, unasked map[string]error, err error) {
	pas, err := d.podAutoscalers()
	if err != nil {
		return nil, nil, err
	}
	var namespaces []string
	for i := range pas {
		if pa := &pas[i]; ptr.Deref(pa.Status.ActualScale, 0) > 0 && !slices.Contains(namespaces, pa.Namespace) {
			namespaces = append(namespaces, pa.Namespace)
		}
	}
	var group errgroup.Group
	group.SetLimit(inquire.NamespacesAtOnce)
	answers, errs := make([]*explain.Answer, len(namespaces)), make([]error, len(namespaces))
	for i, namespace := range namespaces {
		group.Go(func() error {
			answers[i], errs[i] = d.Inquirer.Ask(ctx, namespace, v1alpha1.ScaleInquirySpec{Scrape: true})
			return nil
		})
	}
	_ = group.Wait() // The errors are in errs.
	unasked = map[string]error{}
	for i, err := range errs {
		if err == nil {
			revisions = append(revisions, answers[i].Revisions...)
		} else if !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) { // A namespace that is not ours to ask, or is going.
			unasked[namespaces[i]] = err
		}
	}
	return revisions, unasked, nil
}

// classes finds the PodAutoscalers that no autoscaler takes. Serving accepts any class name.
func (d *Doctor) classes(ctx context.Context) (Result, error) {
	noHeadroom := d.observing() || d.controllerIsDown(ctx)
	hpa, err := d.Kube.AppsV1().Deployments(d.ServingNamespace).Get(ctx, "autoscaler-hpa", metav1.GetOptions{})
	noHPA := apierrors.IsNotFound(err) || err == nil && hpa.Status.ReadyReplicas == 0
	var orphans []string
	pas, err := d.podAutoscalers()
	for i := range pas {
		pa := &pas[i]
		neglected := pa.Status.ObservedGeneration == 0 && time.Since(pa.CreationTimestamp.Time) > takenUpWithin
		_, misspelt := annotation.MisspeltClass(pa.Class())
		if class := pa.Class(); neglected || misspelt || class == autoscaling.HPA && noHPA ||
			class == annotation.Class && noHeadroom {
			orphans = append(orphans, fmt.Sprintf("%s/%s (class %q)", pa.Namespace, pa.Name, class))
		}
	}
	if err != nil {
		return Result{}, err
	}
	if len(orphans) > 0 {
		return found(Failed, "No autoscaler serves "+display.Some(orphans)+".",
			"Install or repair that class, or move the Service: kn-headroom migrate SERVICE --to headroom")
	}
	return ok("Every Revision has an autoscaler (%d checked).", len(pas))
}
