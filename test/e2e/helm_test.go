//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// chart is that of a release which the test has made.
type chart struct {
	*rig.Rig
	// location is the arguments that name it.
	location string
}

// makeRelease pushes one to the local registry, and verifies what it signed.
func makeRelease(r *rig.Rig) chart {
	const version = "0.0.1-test"
	dir, registry := r.T.TempDir(), os.Getenv("KO_DOCKER_REPO")
	dist := filepath.Join(dir, "dist")
	for name, value := range map[string]string{
		"PATH": r.Run("hack/tools", "release") + ":" + os.Getenv("PATH"), "COSIGN_PASSWORD": "test", "COSIGN_KEY": filepath.Join(dir, "test.key"),
		"VERSION": "v" + version, "PLATFORMS": "linux/" + runtime.GOARCH, "DIST": dist,
	} {
		r.T.Setenv(name, value)
	}
	r.Run("cosign", "generate-key-pair", "--output-key-prefix", filepath.Join(dir, "test"))
	r.Run("cosign", "generate-key-pair", "--output-key-prefix", filepath.Join(dir, "other"))
	r.Run("hack/release")

	verify := func(key string, args ...string) error {
		return r.Command(r.Ctx, "cosign", append(args, "--insecure-ignore-tlog", "--key", key)...).Run()
	}
	checks := [][]string{
		{"verify", registry + "/charts/headroom:" + version},
		{"verify-blob", "--bundle", dist + "/checksums.txt.sigstore.json", dist + "/checksums.txt"},
	}
	for _, name := range []string{"controller", "webhook", "relay", "kn-headroom"} {
		image := registry + "/" + name + ":v" + version
		checks = append(checks, []string{"verify", image}, []string{"verify-attestation", "--type=spdxjson", image})
	}
	for _, check := range checks {
		if err := verify(dist+"/cosign.pub", check...); err != nil || verify(dir+"/other.pub", check...) == nil {
			r.T.Errorf("cosign %v: %v with the release's key, or it takes another key", check, err)
		}
	}
	r.Run("env", "--chdir", dist, "sha256sum", "--check", "checksums.txt")
	r.Run("kubectl", "apply", "--dry-run=server", "-f", dist+"/headroom.yaml")
	return chart{r, "oci://" + registry + "/charts/headroom --plain-http --version " + version}
}

func (c chart) run(command string) (string, error) {
	args := strings.Fields(strings.ReplaceAll(command, "CHART", c.location) + " --namespace " + rig.SystemNamespace + " --wait")
	output, err := c.Command(c.Ctx, "helm", args...).CombinedOutput()
	c.Logf("helm %s\n%s", command, output)
	return string(output), err
}

func (c chart) helm(command string) {
	c.T.Helper()
	_, err := c.run(command)
	c.Must(err)
}

func (c chart) refused(command, advice string) {
	c.T.Helper()
	if output, err := c.run(command); err == nil || !strings.Contains(output, advice) {
		c.T.Fatalf("it ended with %v, and does not say %q", err, advice)
	}
}

func (c chart) waitAttached() {
	c.Eventually("the relay attached", func() error {
		return c.Command(c.Ctx, "kubectl", "--namespace", rig.ServingNamespace, "wait", "--for=condition=Attached", "service/headroom-stock-autoscaler").Run()
	})
	c.Run("kubectl", "--namespace", rig.ServingNamespace, "rollout", "status", "deployment", "--timeout=2m")
}

// wantStockServing allows for the Role with which an observer reads Serving's settings.
func (c chart) wantStockServing() {
	c.T.Helper()
	left := c.Run("kubectl", "get", "-o", "name", "mutatingwebhookconfigurations,validatingwebhookconfigurations") +
		c.Run("kubectl", "-n", rig.ServingNamespace, "get", "-o", "yaml", "deployments,services,podtemplates,networkpolicies,poddisruptionbudgets")
	for line := range strings.Lines(left) {
		if strings.Contains(line, "headroom") {
			c.T.Errorf("left behind: %s", line)
		}
	}
}

// This follows docs/start/fleet.md and docs/start/install.md, with requests flowing throughout.
func TestHelmFromAdoptionToUninstall(t *testing.T) {
	r := rig.NewSerial(t)
	r.RequireLocal()
	c, in := makeRelease(r), " -n "+r.Namespace
	shop := r.Service("shop").Concurrency(1).Set("min-scale", "1", "max-scale", "2").Submit()
	other := r.Service("other").KPA().Set("max-scale", "1").Submit()
	timer := r.Service("timer").KPA().Submit()
	applyOverride(r, "sale", "target: {service: other}, minScale: 1")
	for _, svc := range []*rig.Service{shop, other} {
		svc.WaitReady()
		svc.Loop(1, "sleep=200ms")
	}
	t.Cleanup(func() {
		_, _ = c.run("uninstall headroom --no-hooks --ignore-not-found")
		r.Install()
	})

	c.refused("install headroom CHART --take-ownership", "adopt it with --set mode=full")
	c.helm("install headroom CHART --set mode=full --take-ownership --force-conflicts")
	moveBack := "kn-headroom migrate shop -n " + r.Namespace + " --to kpa"
	c.refused("uninstall headroom", moveBack)
	c.helm("rollback headroom 1") // Helm has marked the release as uninstalling.
	c.refused("upgrade headroom CHART --set mode=observe", moveBack)
	operate(r, strings.TrimPrefix(moveBack, "kn-headroom "))
	c.helm("uninstall headroom")
	c.wantStockServing()
	if floor, set := other.Revision.Object().Annotations["autoscaling.knative.dev/min-scale"]; set {
		t.Errorf("the override's floor of %s is still there", floor)
	}
	r.Run("kubectl", "--namespace", r.Namespace, "get", "scaleoverride", "sale")

	c.observe(timer)

	// A definition that is out of date is brought up to date.
	r.Run("kubectl", "patch", "crd", "scalebudgets.scaling.headroom.dev", "--type=json", `--patch=[{"op": "remove", "path": "/spec/versions/0/additionalPrinterColumns"}]`, "--field-manager=helm")
	c.helm("upgrade headroom CHART --set mode=full --set defaults.headroom-shadow=true --force-conflicts")
	if r.Run("kubectl", "get", "crd", "scalebudgets.scaling.headroom.dev", "--output=jsonpath={.spec.versions[0].additionalPrinterColumns}") == "" {
		t.Error("the upgrade left a definition as it was")
	}
	c.waitAttached()
	r.Eventually("the move", func() error {
		return r.CLI("migrate", "shop", "-n", r.Namespace, "--to", "headroom", "--dry-run").Run()
	})
	operate(r, "migrate shop --to headroom --annotation target-utilization-percentage=100"+in)
	// Both controllers were replaced, and what the observers counted is still there.
	waitSays(r, "advise", `^shop +moved +[\d.]+ -> [\d.]+ .* requests -> .* requests `, `^timer .* [\d.]+ -> [\d.]+ .*, [1-9]\d* requests? `)

	moved := latestRevision(r, shop)
	c.helm("upgrade headroom CHART --reuse-values --set defaults.scale-buffer=1")
	moved.WaitPods(2)
	waitSays(r, "explain shop", `Default: scale-buffer: "1", from the cluster$`)
	c.refused("upgrade headroom CHART --reuse-values --set defaults.scale-buffer=many", `\"many\" is not valid`)
	c.helm("rollback headroom 2")
	moved.WaitPods(1)

	c.refused("rollback headroom 1", moveBack)
	operate(r, strings.TrimPrefix(moveBack, "kn-headroom "))
	c.helm("rollback headroom 1")
	c.wantStockServing()
	waitSays(r, "explain shop", `^Headroom only observes`)
	for _, account := range []string{rig.Controller, "headroom-detach"} {
		as := "--as=system:serviceaccount:" + rig.SystemNamespace + ":" + account
		if answer, _ := r.Command(r.Ctx, "kubectl", "auth", "can-i", "patch", "deployments", "-n", r.Namespace, as).Output(); string(answer) != "no\n" {
			t.Errorf("may %s still patch Deployments? %s", account, answer)
		}
	}
	timer.Get("")
	c.helm("uninstall headroom")
}

// observe installs the chart with its defaults, and lets it watch a wake.
func (c chart) observe(timer *rig.Service) {
	r, began := c.Rig, time.Now()
	timer.WaitReady()
	timer.Revision.WaitNoPod()
	serving, err := r.Kube.AppsV1().Deployments(rig.ServingNamespace).List(r.Ctx, metav1.ListOptions{})
	r.Must(err)
	const bystanders = "app in (activator, autoscaler, controller, webhook)"
	pods := slices.Concat(podRuns(r, bystanders), podRuns(r, "serving.knative.dev/service=other"))

	c.helm("install headroom CHART")
	waitSays(r, "explain other", `scaled by the KPA; Headroom would have 1`, `^Headroom only observes`)
	waitSays(r, "usage other", `^other +kpa +\S+ \S+ \S+ +[1-9]\d+ `)
	timer.Get("")
	waitSays(r, "usage timer", `COLD STARTS`, `^timer +kpa +\S+ \S+ \S+ +[12] .* 1$`)
	waitDiagnosis(r, map[string]string{"writes": "skipped", "relay": "skipped", "activators": "skipped", "webhooks": "skipped"})
	if output, err := r.CLI("migrate", "other", "-n", r.Namespace, "--to", "headroom").CombinedOutput(); err == nil || !strings.Contains(string(output), "mode=full") {
		r.T.Errorf("a move gave %v: %s", err, output)
	}

	c.wantStockServing()
	if diff := cmp.Diff(pods, slices.Concat(podRuns(r, bystanders), podRuns(r, "serving.knative.dev/service=other"))); diff != "" {
		r.T.Errorf("pods were replaced or restarted (-before +after):\n%s", diff)
	}
	for _, before := range serving.Items {
		after, err := r.Kube.AppsV1().Deployments(rig.ServingNamespace).Get(r.Ctx, before.Name, metav1.GetOptions{})
		if r.Must(err); after.Generation != before.Generation {
			r.T.Errorf("Serving's Deployment %s has changed", before.Name)
		}
	}
	c.wantOnlyOwnWrites(began)
}

// wantOnlyOwnWrites reads the API server's audit log, which also has the writes that it refused.
func (c chart) wantOnlyOwnWrites(since time.Time) {
	seen := map[string]int{}
	for line := range strings.Lines(c.Run("hack/cluster", "logs", "audit")) {
		var event struct {
			RequestReceivedTimestamp time.Time
			Verb                     string
			ObjectRef                struct{ APIGroup, Resource, Namespace, Name string }
		}
		if json.Unmarshal([]byte(line), &event) != nil || event.RequestReceivedTimestamp.Before(since) {
			continue // The last line may be half written.
		}
		o := event.ObjectRef
		if seen[o.Resource]++; o.Namespace != rig.SystemNamespace && o.Resource != "scaleinquiries" {
			c.T.Errorf("an observer tried to %s %+v", event.Verb, o)
		}
	}
	if seen["leases"] == 0 || seen["scaleinquiries"] == 0 {
		c.T.Errorf("the log misses its own writes: %v", seen)
	}
}
