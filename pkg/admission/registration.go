// Package admission holds the three webhooks: one refuses bad settings, one gives
// starting pods their CPU boost, and one keeps Serving's Service on the relay.
//
// All fail open. Their rules are in config/, so that an operator can read and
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
	"k8s.io/apimachinery/pkg/types"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"knative.dev/pkg/controller"
	secretinformer "knative.dev/pkg/injection/clients/namespacedkube/informers/core/v1/secret"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/reconciler"
	"knative.dev/pkg/system"
	"knative.dev/pkg/webhook"
	certresources "knative.dev/pkg/webhook/certificates/resources"

	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/watch"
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
	watch.Add(ctx, configuration, enqueue)
	watch.Add(ctx, secrets.Informer(), cache.FilteringResourceEventHandler{FilterFunc: controller.FilterWithName(r.secretName), Handler: enqueue})
	run(ctx, configuration)
	return impl
}

// configurationClient is the client of either kind of webhook configuration.
type configurationClient[T any] interface {
	Get(ctx context.Context, name string, options metav1.GetOptions) (*T, error)
	Update(ctx context.Context, configuration *T, options metav1.UpdateOptions) (*T, error)
}

// trusting returns a registration's trust. It writes only if a webhook has another authority.
func trusting[T any](client configurationClient[T], name string, webhooks func(*T) []*registrationv1.WebhookClientConfig) func(context.Context, []byte) error {
	return func(ctx context.Context, ca []byte) error {
		configuration, err := client.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		changed := false
		for _, config := range webhooks(configuration) {
			changed = changed || !bytes.Equal(config.CABundle, ca)
			config.CABundle = ca
		}
		if changed {
			_, err = client.Update(ctx, configuration, metav1.UpdateOptions{})
		}
		return err
	}
}

func validatingWebhooks(c *registrationv1.ValidatingWebhookConfiguration) (configs []*registrationv1.WebhookClientConfig) {
	for i := range c.Webhooks {
		configs = append(configs, &c.Webhooks[i].ClientConfig)
	}
	return configs
}

func mutatingWebhooks(c *registrationv1.MutatingWebhookConfiguration) (configs []*registrationv1.WebhookClientConfig) {
	for i := range c.Webhooks {
		configs = append(configs, &c.Webhooks[i].ClientConfig)
	}
	return configs
}

func allow(warnings ...string) *admissionv1.AdmissionResponse {
	return &admissionv1.AdmissionResponse{Allowed: true, Warnings: warnings}
}
