//go:build e2e

package e2e

import (
	"bufio"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/serving/pkg/apis/autoscaling"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// interruptAt runs kn-headroom until it says a line, and interrupts it.
func interruptAt(r *rig.Rig, line string, args ...string) {
	r.T.Helper()
	cmd := r.CLI(args...)
	cmd.Stderr = os.Stderr
	stdout, err := cmd.StdoutPipe()
	r.Must(err)
	r.Must(cmd.Start())
	var reached bool
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if r.Logf("%s", lines.Text()); lines.Text() == line {
			reached = true
			r.Must(cmd.Process.Signal(os.Interrupt))
		}
	}
	if err := cmd.Wait(); err == nil || !reached {
		r.T.Fatalf("it ended with %v, and had said %q: %t", err, line, reached)
	}
}

// This follows docs/start/first-service.md and then uninstalls, with requests flowing throughout.
func TestUninstallAfterShadowAndMigrate(t *testing.T) {
	r := rig.NewSerial(t)
	in := " -n " + r.Namespace
	shop := r.Service("shop").KPA().Concurrency(1).Set("max-scale", "1").Submit()
	template := shop.Object().Spec.Template
	// Two that stay with the KPA: one under an override and a boost, and one asleep.
	other := r.Service("other").KPA().CPU("20m", "200m").Set("startup-cpu-boost", "2x", "startup-cpu-boost-hold", "1h", "startup-cpu-boost-timeout", "2h").Submit()
	asleep := r.Service("asleep").Set("initial-scale", "0").Submit()
	applyOverride(r, "sale", "target: {service: other}, minScale: 1")
	shop.WaitReady()
	other.WaitReady()
	shop.Loop(1, "sleep=200ms")
	other.Loop(1, "sleep=200ms")
	if limit := other.Get("").CPULimit; limit != 400 {
		t.Fatalf("the boosted limit is %dm, want 400m", limit)
	}

	shop.Revision.Annotate("headroom-shadow", "true")
	r.Eventually("shadow mode decides", func() error {
		output, _ := r.CLI("explain", "shop", "-n", r.Namespace, "-o", "json").Output()
		return rig.Equal(strings.Contains(string(output), `"mode": "shadow"`), true)
	})
	operate(r, "migrate shop --to headroom"+in)
	second := latestRevision(r, shop)
	operate(r, "explain shop"+in, second.Name)
	r.Configure(rig.ServingNamespace, "config-autoscaler", "pod-autoscaler-class", "headroom")

	t.Cleanup(r.Install)
	interruptAt(r, "==> End startup boosts", "uninstall", "--yes")
	operate(r, "uninstall --yes", "Headroom is gone.")
	operate(r, "uninstall", "Nothing of Headroom")

	for _, v := range []*rig.Revision{shop.Revision, second, latestRevision(r, shop), other.Revision, asleep.Revision} {
		wantNoTrace(r, v)
	}
	if template.Annotations[autoscaling.ClassAnnotationKey] == autoscaling.KPA {
		delete(template.Annotations, autoscaling.ClassAnnotationKey) // It is the default.
	}
	if diff := cmp.Diff(template, shop.Object().Spec.Template); diff != "" {
		t.Errorf("the template (-before +after):\n%s", diff)
	}
	if floor, set := other.Revision.Object().Annotations[autoscaling.MinScaleAnnotationKey]; set {
		t.Errorf("the override's floor of %s is still there", floor)
	}
	if limit := other.Get("").CPULimit; limit != 200 {
		t.Errorf("the limit is %dm, want the boost ended at 200m", limit)
	}
	wantKPAServing(r)
	asleep.Get("")
}

// wantKPAServing looks for Headroom's name in all that it could have left.
func wantKPAServing(r *rig.Rig) {
	r.T.Helper()
	left := r.Run("kubectl", "get", "-o", "name", "namespaces,crds,clusterroles,clusterrolebindings,flowschemas,mutatingwebhookconfigurations,validatingwebhookconfigurations")
	left += "\n" + r.Run("kubectl", "-n", rig.ServingNamespace, "get", "-o", "yaml", "deployments,services,configmaps,roles,rolebindings,networkpolicies,poddisruptionbudgets")
	for line := range strings.Lines(left) {
		if strings.Contains(line, "headroom") && !strings.HasPrefix(line, "namespace/e2e-") {
			r.T.Errorf("left behind: %s", line)
		}
	}
	service, err := r.Kube.CoreV1().Services(rig.ServingNamespace).Get(r.Ctx, "autoscaler", metav1.GetOptions{})
	r.Must(err)
	if diff := cmp.Diff(map[string]string{"app": "autoscaler"}, service.Spec.Selector); diff != "" {
		r.T.Errorf("the selector (-stock +got):\n%s", diff)
	}
}
