package checkup

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/inquire"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// resources finds the resource definitions that are missing. Discovery needs no rights.
func (d *Doctor) resources(context.Context) (Result, error) {
	var defined []metav1.APIResource
	group, err := d.Kube.Discovery().ServerResourcesForGroupVersion(v1alpha1.SchemeGroupVersion.String())
	if err == nil {
		defined = group.APIResources
	} else if !apierrors.IsNotFound(err) {
		return Result{}, err
	}
	var missing []string
	for _, name := range []string{"scaleoverrides", "scalebudgets", "scaleinquiries"} {
		if !slices.ContainsFunc(defined, func(r metav1.APIResource) bool { return r.Name == name }) {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		return found(Failed, "The cluster does not define "+display.Some(missing)+". A running controller scales without them.",
			"Apply Headroom's manifests again, and then any objects of yours that went with their definitions.")
	}
	return ok("Headroom's resources are defined.")
}

// writes finds the Revisions for which the API server does not take the controller's writes.
func (d *Doctor) writes(context.Context) (Result, error) {
	pas, err := d.podAutoscalers()
	if err != nil {
		return Result{}, err
	}
	var names []string
	var first string
	for i := range pas {
		pa := &pas[i]
		if c := pa.Status.GetCondition(explain.WritesCondition); pa.Class() == annotation.Class && c.IsFalse() {
			if names = append(names, pa.Namespace+"/"+pa.Name); len(names) == 1 {
				first = c.Message
			}
		}
	}
	if len(names) > 0 {
		return found(Failed, fmt.Sprintf("The controller's writes fail for %s. %s", display.Some(names), first),
			fmt.Sprintf("Let the service account %s/%s make that change, in RBAC and in your admission policies.", d.SystemNamespace, controllerDeployment))
	}
	return ok("No Revision has a write that fails.")
}

// controllerIsDown goes by the controller's answer or, where there is no resource to ask it with, by its pods.
func (d *Doctor) controllerIsDown(ctx context.Context) bool {
	_, err := d.controller()
	if apierrors.IsNotFound(err) {
		deployment, err := d.Kube.AppsV1().Deployments(d.SystemNamespace).Get(ctx, controllerDeployment, metav1.GetOptions{})
		return apierrors.IsNotFound(err) || err == nil && deployment.Status.ReadyReplicas == 0
	}
	return err != nil && !apierrors.IsForbidden(err) && !errors.Is(err, inquire.ErrRefused)
}
