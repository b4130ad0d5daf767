//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

func annotateNamespace(r *rig.Rig, setting string) (string, error) {
	output, err := r.Command(r.Ctx, "kubectl", "annotate", "--overwrite", "namespace", r.Namespace, "autoscaling.knative.dev/"+setting).CombinedOutput()
	return string(output), err
}

func setDefault(r *rig.Rig, setting string) {
	r.T.Helper()
	if output, err := annotateNamespace(r, setting); err != nil {
		r.T.Fatalf("%v: %s", err, output)
	}
}

func TestANamespacesDefaultsReachItsRunningRevisions(t *testing.T) {
	r := rig.New(t)
	setDefault(r, "startup-cpu-boost=3x")
	svc := r.Service("shop").Concurrency(1).CPU("20m", "100m").Set("min-scale", "1", "target-utilization-percentage", "100").Create()
	if reply := svc.Get(""); reply.StartCPULimit != 300 {
		t.Errorf("the pod started with a limit of %dm, want the namespace's boost to 300m", reply.StartCPULimit)
	}
	load, pods := svc.Hold(1), svc.Revision.PodNames()
	load.WaitServed(1)

	setDefault(r, "scale-buffer=1")
	svc.Revision.WaitPods(2)
	waitSays(r, "explain shop", `^  Default: scale-buffer: "1", startup-cpu-boost: "3x", from namespace `+r.Namespace+`$`)
	if output, err := annotateNamespace(r, "scale-buffer=many"); err == nil || !strings.Contains(output, `"many" is not valid`) {
		t.Errorf("a bad default gave %v: %s", err, output)
	}
	waitSays(r, "usage shop --since 10m --step 10m", `^shop +headroom .* Buffer$`)

	svc.Revision.Annotate("scale-buffer", "0")
	svc.Revision.WaitPods(1)
	if now := svc.Revision.PodNames(); !slices.Equal(now, pods) || latestRevision(r, svc).Name != svc.Revision.Name {
		t.Errorf("the pods were %v and are %v, or there is a new Revision", pods, now)
	}
}

func TestADefaultShadowsATeamThroughADeploy(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("shop").KPA().Set("min-scale", "1").Create()
	waitSays(r, "advise", `^shop +not shadowed .* kubectl annotate --overwrite namespace `)

	setDefault(r, "headroom-shadow=true")
	svc.Loop(1, "sleep=200ms")
	waitSays(r, "list", `^shop-00001 +shadow `)
	svc.Edit("max-scale", "3")
	svc.WaitReady()
	waitSays(r, "list", `^shop-00002 +shadow `)
	waitSays(r, "advise", `^shop +(no gain|gain) +[\d.]+ -> [\d.]+ .* requests `)

	// Of all namespaces, a tenant sees only their own.
	r.Grant("tenant", "edit")
	output := waitSays(r, "usage -A --as tenant", `^`+r.Namespace+` +shop +kpa `)
	if strings.Count(output, "\ne2e-") != strings.Count(output, "\n"+r.Namespace) {
		t.Errorf("it shows another namespace:\n%s", output)
	}
}
