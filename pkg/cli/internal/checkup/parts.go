package checkup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/inquire"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
)

const (
	installFix           = "Install Headroom: kubectl apply -f headroom.yaml"
	controllerDeployment = "headroom-controller"
	webhookDeployment    = "headroom-webhook"
	validationWebhook    = "validation.webhook.scaling.headroom.dev"
	boostWebhook         = "boost.webhook.scaling.headroom.dev"
)

// askController turns to Headroom's own namespace, which no tenant can fill with
// inquiries: first for the whole cluster, and otherwise once the user's has refused.
func (d *Doctor) askController(ctx context.Context) (*explain.Controller, error) {
	if d.AllNamespaces {
		if controller, err := d.askIn(ctx, d.SystemNamespace); !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) && !errors.Is(err, inquire.ErrRefused) {
			return controller, err
		}
	}
	controller, err := d.askIn(ctx, d.Namespace)
	if errors.Is(err, inquire.ErrRefused) && !d.AllNamespaces {
		if controller, err := d.askIn(ctx, d.SystemNamespace); err == nil {
			return controller, nil
		}
	}
	return controller, err
}

// askIn names a Service that is unlikely to exist, which keeps the answer small.
func (d *Doctor) askIn(ctx context.Context, namespace string) (*explain.Controller, error) {
	answer, err := d.Inquirer.Ask(ctx, namespace, v1alpha1.ScaleInquirySpec{Service: "kn-headroom-doctor"})
	if err != nil {
		return nil, err
	}
	if answer.Controller == nil {
		return nil, errors.New("the answer does not say who gave it")
	}
	return answer.Controller, nil
}

func (d *Doctor) lookAt(deployment string) string {
	return fmt.Sprintf("kubectl -n %[1]s get pods; kubectl -n %[1]s logs deployment/%[2]s", d.SystemNamespace, deployment)
}

func clearInquiries(namespace string) string {
	return fmt.Sprintf("kubectl -n %s get scaleinquiries; stop whatever makes them, and remove any finalizers that they have.", namespace)
}

func (d *Doctor) leader(ctx context.Context) (Result, error) {
	controller, err := d.controller()
	switch {
	case apierrors.IsForbidden(err):
		return Result{}, err
	case errors.Is(err, inquire.ErrRefused):
		return found(Warning, fmt.Sprintf("The controller runs, but refuses inquiries in namespace %s: %v.", d.Namespace, err), clearInquiries(d.Namespace))
	case inquire.IsMissingNamespace(err):
		return found(Failed, err.Error(), "Name one that exists with --namespace.")
	case apierrors.IsNotFound(err):
		return found(Failed, "The controller cannot be asked, as this cluster has no ScaleInquiry resource.", installFix)
	case err != nil:
		return found(Failed, err.Error(), "See why: "+d.lookAt(controllerDeployment))
	}
	deployment, err := d.Kube.AppsV1().Deployments(d.SystemNamespace).Get(ctx, controllerDeployment, metav1.GetOptions{})
	if err == nil && deployment.Status.ReadyReplicas < 2 {
		return found(Warning, controller.Pod+" answers, but has no standby.", "Run two replicas, or see why one is not ready: "+d.lookAt(controllerDeployment))
	}
	return ok("%s answers.", controller.Pod)
}

func (d *Doctor) noServing() (Result, error) {
	return found(Failed, "Knative Serving is not in namespace "+d.ServingNamespace+".", "Install it, or name its namespace with --serving-namespace.")
}

func noController() (Result, error) {
	return found(Skipped, "This check needs an answer from the controller.", "")
}

// webhooks fail open, so only a refusal shows that they answer. One server has them all.
func (d *Doctor) webhooks(ctx context.Context) (Result, error) {
	probe := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": v1alpha1.SchemeGroupVersion.String(), "kind": "ScaleOverride",
		"metadata": map[string]any{"generateName": "kn-headroom-doctor-"},
		"spec": map[string]any{
			"target": map[string]any{"service": "kn-headroom-doctor"}, "minScale": int64(1),
			"window": map[string]any{"cron": "0 0 * * *", "duration": "1h", "timeZone": "No/Where"},
		},
	}}
	_, err := d.Dynamic.Resource(v1alpha1.SchemeGroupVersion.WithResource("scaleoverrides")).Namespace(d.Namespace).
		Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	switch {
	case err == nil:
		return found(Failed, "A bad setting was admitted in a dry run: the webhook does not answer, so it boosts no pod either.",
			"Let the API server reach its pods on port 8443, and see: "+d.lookAt(webhookDeployment))
	case apierrors.IsNotFound(err):
		return found(Skipped, "This check needs Headroom's resource definitions, and a namespace that exists.", "")
	case !strings.Contains(err.Error(), validationWebhook):
		return Result{}, err
	}
	return d.boostRegistration(ctx)
}

func (d *Doctor) boostRegistration(ctx context.Context) (Result, error) {
	client := d.Kube.AdmissionregistrationV1()
	mutating, err := client.MutatingWebhookConfigurations().Get(ctx, boostWebhook, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return found(Failed, "Bad settings are refused, but the boost's webhook is not registered.", installFix)
	}
	validating, err2 := client.ValidatingWebhookConfigurations().Get(ctx, validationWebhook, metav1.GetOptions{})
	if err != nil || err2 != nil {
		return ok("Bad settings are refused. The boost's registration could not be read.")
	}
	if len(mutating.Webhooks) == 0 || len(validating.Webhooks) == 0 ||
		!bytes.Equal(mutating.Webhooks[0].ClientConfig.CABundle, validating.Webhooks[0].ClientConfig.CABundle) {
		return found(Failed, "Bad settings are refused, but the boost's webhook is not registered with the certificate that works.",
			"Let nothing else manage its caBundle, and see: "+d.lookAt(webhookDeployment))
	}
	return ok("Bad settings are refused, and the boost is registered.")
}
