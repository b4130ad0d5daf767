//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

const validationWebhook = "validation.webhook.scaling.headroom.dev"

// dryApply shows what kubectl apply would say of a Service.
func dryApply(r *rig.Rig, b *rig.Builder) (string, error) {
	manifest, err := json.Marshal(b.Object())
	r.Must(err)
	cmd := r.Command(r.Ctx, "kubectl", "apply", "--dry-run=server", "-n", r.Namespace, "-f", "-")
	cmd.Stdin = strings.NewReader(string(manifest))
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// waitVerdict repeats the request, because on a busy machine the webhook may fail open.
func waitVerdict(r *rig.Rig, b *rig.Builder, refused bool, words ...string) {
	r.T.Helper()
	r.Eventually(fmt.Sprintf("the webhook says %q", words), func() error {
		output, err := dryApply(r, b)
		for _, word := range words {
			if !strings.Contains(output, word) || (err != nil) != refused {
				return fmt.Errorf("kubectl said %q (failed: %t)", output, err != nil)
			}
		}
		return nil
	})
}

func waitRefusing(r *rig.Rig) {
	r.T.Helper()
	waitVerdict(r, r.Service("bad").Set("scale-buffer", "two"), true, `autoscaling.knative.dev/scale-buffer: "two"`, `"2, 20%"`)
}

// stopWebhook leaves the webhook's Service with no pod until start is called or the test ends.
func stopWebhook(r *rig.Rig) (start func()) {
	start = func() {
		r.Scale(rig.SystemNamespace, "headroom-webhook", 2)
		r.Run("kubectl", "-n", rig.SystemNamespace, "rollout", "status", "deployment/headroom-webhook", "--timeout=3m")
		waitRefusing(r)
	}
	r.T.Cleanup(start)
	r.Scale(rig.SystemNamespace, "headroom-webhook", 0)
	r.Eventually("the webhook's pods are gone", func() error {
		pods, err := r.Kube.CoreV1().Pods(rig.SystemNamespace).List(r.Ctx, metav1.ListOptions{LabelSelector: "app=headroom-webhook"})
		r.Must(err)
		return rig.Equal(len(pods.Items), 0)
	})
	return start
}

func TestWebhookRefusesAndWarns(t *testing.T) {
	r := rig.New(t)
	waitRefusing(r)
	waitVerdict(r, r.Service("nan").Set("target", "NaN"), true, "not a number")
	waitVerdict(r, r.Service("typo").Set("scale-bufer", "2"), false, "Warning: ", "Did you mean autoscaling.knative.dev/scale-buffer")
	waitVerdict(r, r.Service("class").Set("class", "headrom"), false, `Did you mean "headroom"`)
	waitVerdict(r, r.Service("other").KPA().Set("scale-buffer", "two"), false, "no effect on the class")

	revision := r.Service("live").Set("initial-scale", "0").Submit().Revision
	r.Eventually("a bad live edit is refused", func() error {
		output, err := r.Command(r.Ctx, "kubectl", "annotate", "--dry-run=server", "-n", r.Namespace,
			"revision", revision.Name, "autoscaling.knative.dev/scale-range=75-30").CombinedOutput()
		if err == nil || !strings.Contains(string(output), `"30-75"`) {
			return fmt.Errorf("kubectl said %q", output)
		}
		return nil
	})
}

func TestWebhookMendsItsCertificate(t *testing.T) {
	r := rig.NewSerial(t)
	waitRefusing(r)
	_, err := r.Kube.AdmissionregistrationV1().ValidatingWebhookConfigurations().Patch(r.Ctx, validationWebhook, types.JSONPatchType,
		[]byte(`[{"op": "remove", "path": "/webhooks/0/clientConfig/caBundle"}]`), metav1.PatchOptions{})
	r.Must(err)
	waitRefusing(r)

	_, err = r.Kube.CoreV1().Secrets(rig.SystemNamespace).Patch(r.Ctx, "headroom-webhook-certs", types.MergePatchType,
		[]byte(`{"data": null}`), metav1.PatchOptions{})
	r.Must(err)
	r.Eventually("the API server trusts a new certificate", func() error {
		secret, err := r.Kube.CoreV1().Secrets(rig.SystemNamespace).Get(r.Ctx, "headroom-webhook-certs", metav1.GetOptions{})
		r.Must(err)
		return rig.Equal(validationAuthority(r) == string(secret.Data["ca-cert.pem"]), true)
	})
	waitRefusing(r)
}

func validationAuthority(r *rig.Rig) string {
	configuration, err := r.Kube.AdmissionregistrationV1().ValidatingWebhookConfigurations().Get(r.Ctx, validationWebhook, metav1.GetOptions{})
	r.Must(err)
	return string(configuration.Webhooks[0].ClientConfig.CABundle)
}

func TestWebhookDownBlocksNothing(t *testing.T) {
	r := rig.NewSerial(t)
	start := stopWebhook(r)
	svc := r.Service("stored").Set("scale-range", "75-30", "min-scale", "2", "startup-cpu-boost", "4x").CPU("10m", "200m").Create()
	if got := svc.Get("").StartCPULimit; got != 200 {
		t.Errorf("the pod started with %dm, want its own 200m", got)
	}

	// The reconciler names the bad value, and keeps the bounds.
	condition := svc.Revision.WaitCondition("SettingsValid", "False")
	for _, message := range []string{condition.Message, svc.Revision.WaitEvent("InvalidAnnotation").Message} {
		if !strings.Contains(message, `scale-range: "75-30"`) {
			t.Errorf("the key and its value are not in %q", message)
		}
	}
	svc.Revision.WaitPods(2)

	// The bad value is stored now, and must not block what has nothing to do with it.
	start()
	svc.Revision.Annotate("max-scale", "3")
	svc.Edit("max-scale", "2")
	svc.WaitReady()
}

func TestWebhookThatHangsLetsPodsStart(t *testing.T) {
	r := rig.NewSerial(t)
	r.RequireLocal()
	svc := r.Service("hung").CPU("10m", "200m").Set("initial-scale", "0", "startup-cpu-boost", "4x").Create()
	webhooks, err := r.Kube.CoreV1().Pods(rig.SystemNamespace).List(r.Ctx, metav1.ListOptions{LabelSelector: "app=headroom-webhook"})
	r.Must(err)
	t.Cleanup(func() { waitRefusing(r) })
	for _, pod := range webhooks.Items {
		if pod.DeletionTimestamp == nil {
			t.Cleanup(func() { r.Signal(pod.Namespace, pod.Name, "CONT") })
			r.Signal(pod.Namespace, pod.Name, "STOP")
		}
	}
	began := time.Now()
	reply := svc.Get("")
	r.Logf("the process started %v after the request", reply.Started.Sub(began))
	r.Must(rig.Equal(reply.StartCPULimit, 200))
}
