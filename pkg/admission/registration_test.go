package admission

import (
	"context"
	"testing"

	"github.com/google/go-cmp/cmp"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
)

func TestTheAuthorityIsWrittenOnlyWhenItDiffers(t *testing.T) {
	meta, right := metav1.ObjectMeta{Name: "hook"}, registrationv1.WebhookClientConfig{CABundle: []byte("ca")}
	kube := fake.NewSimpleClientset(
		&registrationv1.ValidatingWebhookConfiguration{ObjectMeta: meta, Webhooks: []registrationv1.ValidatingWebhook{{}, {ClientConfig: right}}},
		&registrationv1.MutatingWebhookConfiguration{ObjectMeta: meta, Webhooks: []registrationv1.MutatingWebhook{{}, {}}})
	for kind, trust := range map[string]func(context.Context, []byte) error{
		"validating": trusting(kube.AdmissionregistrationV1().ValidatingWebhookConfigurations(), "hook", validatingWebhooks),
		"mutating":   trusting(kube.AdmissionregistrationV1().MutatingWebhookConfigurations(), "hook", mutatingWebhooks),
	} {
		kube.ClearActions()
		for _, ca := range []string{"ca", "ca", "renewed"} {
			if err := trust(t.Context(), []byte(ca)); err != nil {
				t.Fatal(err)
			}
		}
		var verbs []string
		for _, action := range kube.Actions() {
			verbs = append(verbs, action.GetVerb())
		}
		if diff := cmp.Diff([]string{"get", "update", "get", "get", "update"}, verbs); diff != "" {
			t.Errorf("%s (-want +got):\n%s", kind, diff)
		}
	}
}
