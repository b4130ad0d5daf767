// Package admission holds the two webhooks: one refuses bad settings, and one
// gives starting pods their CPU boost.
//
// Both fail open. Their rules are in config/, so that an operator can read and
// narrow them; the only field written here is the certificate authority.
package admission

import (
	"bytes"
	"context"
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/controller"
	secretinformer "knative.dev/pkg/injection/clients/namespacedkube/informers/core/v1/secret"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/reconciler"
	"knative.dev/pkg/system"
	"knative.dev/pkg/webhook"
	certresources "knative.dev/pkg/webhook/certificates/resources"
)

// registration serves one webhook, and keeps the API server trusting it.
type registration struct {
	reconciler.LeaderAwareFuncs

	// name is the webhook configuration's.
	name, path string
	admit      func(context.Context, *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse
	// trust writes a certificate authority to the configuration.
	trust func(ctx context.Context, ca []byte) error

	secrets    corelisters.SecretNamespaceLister
	secretName string
}

var _ webhook.AdmissionController = (*registration)(nil)

func (r *registration) Path() string { return r.path }

func (r *registration) Admit(ctx context.Context, req *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
	return r.admit(ctx, req)
}

// Reconcile does nothing while the Secret or the configuration is missing:
// the arrival of either calls it again.
func (r *registration) Reconcile(ctx context.Context, _ string) error {
	secret, err := r.secrets.Get(r.secretName)
	if err == nil && len(secret.Data[certresources.CACert]) > 0 {
		err = r.trust(ctx, secret.Data[certresources.CACert])
	}
	// A conflict is another replica's write, which also calls it again.
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return fmt.Errorf("writing the certificate authority to %s: %w", r.name, err)
	}
	return nil
}

// start reconciles whenever the certificate or the configuration changes, so a
// manifest applied over the configuration is mended at once.
func (r *registration) start(ctx context.Context, configuration cache.SharedIndexInformer) *controller.Impl {
	secrets := secretinformer.Get(ctx)
	r.secrets, r.secretName = secrets.Lister().Secrets(system.Namespace()), webhook.GetOptions(ctx).SecretName

	impl := controller.NewContext(ctx, r, controller.ControllerOptions{WorkQueueName: r.name, Logger: logging.FromContext(ctx).Named(r.name)})
	enqueue := controller.HandleAll(func(any) { impl.EnqueueKey(types.NamespacedName{Name: r.name}) })
	onChange(ctx, configuration, enqueue)
	onChange(ctx, secrets.Informer(), cache.FilteringResourceEventHandler{FilterFunc: controller.FilterWithName(r.secretName), Handler: enqueue})
	run(ctx, configuration)
	return impl
}

func (r *registration) asValidating(ctx context.Context) *controller.Impl {
	client := kubeclient.Get(ctx).AdmissionregistrationV1().ValidatingWebhookConfigurations()
	r.trust = func(ctx context.Context, ca []byte) error {
		configuration, err := client.Get(ctx, r.name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		changed := false
		for i := range configuration.Webhooks {
			changed = setAuthority(&configuration.Webhooks[i].ClientConfig, ca) || changed
		}
		if changed {
			_, err = client.Update(ctx, configuration, metav1.UpdateOptions{})
		}
		return err
	}
	return r.start(ctx, named(ctx, "", r.name).Admissionregistration().V1().ValidatingWebhookConfigurations().Informer())
}

func (r *registration) asMutating(ctx context.Context) *controller.Impl {
	client := kubeclient.Get(ctx).AdmissionregistrationV1().MutatingWebhookConfigurations()
	r.trust = func(ctx context.Context, ca []byte) error {
		configuration, err := client.Get(ctx, r.name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		changed := false
		for i := range configuration.Webhooks {
			changed = setAuthority(&configuration.Webhooks[i].ClientConfig, ca) || changed
		}
		if changed {
			_, err = client.Update(ctx, configuration, metav1.UpdateOptions{})
		}
		return err
	}
	return r.start(ctx, named(ctx, "", r.name).Admissionregistration().V1().MutatingWebhookConfigurations().Informer())
}

func setAuthority(config *registrationv1.WebhookClientConfig, ca []byte) (changed bool) {
	changed = !bytes.Equal(config.CABundle, ca)
	config.CABundle = ca
	return changed
}

// named makes informers that watch one object, and so need the right to read only that one.
func named(ctx context.Context, namespace, name string) informers.SharedInformerFactory {
	return informers.NewSharedInformerFactoryWithOptions(kubeclient.Get(ctx), controller.GetResyncPeriod(ctx),
		informers.WithNamespace(namespace),
		informers.WithTweakListOptions(func(o *metav1.ListOptions) {
			o.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()
		}))
}

func onChange(ctx context.Context, informer cache.SharedIndexInformer, handler cache.ResourceEventHandler) {
	if _, err := informer.AddEventHandler(handler); err != nil {
		logging.FromContext(ctx).Fatalw("Cannot watch", "error", err)
	}
}

// run returns once the caches are full. Until then the process is not ready,
// and the API server admits without it.
func run(ctx context.Context, informers ...controller.Informer) {
	if err := controller.StartInformers(ctx.Done(), informers...); err != nil {
		logging.FromContext(ctx).Fatalw("Stopped before the caches were full", "error", err)
	}
}

func allow(warnings ...string) *admissionv1.AdmissionResponse {
	return &admissionv1.AdmissionResponse{Allowed: true, Warnings: warnings}
}
