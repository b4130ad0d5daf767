//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

func TestOverridePreScaleIsReadyOnTime(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("shop").Env("START_DELAY", "2s").Create()
	svc.Revision.WaitReplicas(0)
	window := func(start time.Time, duration string) string {
		// The controller's image has no zone files.
		reading := start.In(time.FixedZone("", 5*3600+1800)).Format(time.DateTime)
		return fmt.Sprintf(`target: {service: shop}, minScale: 2, window: {start: %q, timeZone: Asia/Kolkata, duration: %s}`, reading, duration)
	}

	applyOverride(r, "match", window(time.Now().Add(24*time.Hour), "1h"))
	lead, err := time.ParseDuration(waitOverride(r, "match", "Scheduled").Lead)
	r.Must(err)
	if lead < 18*time.Second || lead == 2*time.Minute {
		t.Fatalf("the lead is %v, which does not come from a start of 2s or more", lead)
	}

	start := time.Now().Add(lead + 3*time.Second).Truncate(time.Second)
	applyOverride(r, "match", window(start, "1h"))
	svc.Revision.WaitPods(2)
	if opened := svc.Revision.History(); opened[len(opened)-1].At.Before(start.Add(-lead)) {
		t.Errorf("the floor opened more than %v before %v: %v", lead, start, opened)
	}
	for _, pod := range svc.Revision.Pods() {
		if pod.DeletionTimestamp == nil && rig.ReadySince(&pod).After(start) {
			t.Errorf("%s was ready at %v, after the start at %v", pod.Name, rig.ReadySince(&pod), start)
		}
	}
	waitOverride(r, "match", "PodsReady=True/FloorMet")
	applyOverride(r, "match", window(start, "2s"))
	waitOverride(r, "match", "Expired")
	r.Eventually("the floor is gone", func() error { return rig.Equal(svc.Revision.Replicas() < 2, true) })
}

func TestOverrideSaysWhyPodsAreLate(t *testing.T) {
	r := rig.New(t)
	r.Service("shop").Set("min-scale", "1").Create()
	r.SetQuota("pods", "1")

	start := time.Now().Add(10 * time.Second).Format(time.RFC3339)
	applyOverride(r, "match", fmt.Sprintf(`target: {service: shop}, minScale: 2, window: {start: %q}`, start))
	status := waitOverride(r, "match", "Active", "PodsReady=False/QuotaExceeded")
	if c := meta.FindStatusCondition(status.Conditions, "PodsReady"); !strings.Contains(c.Message, "1 of 2") || !strings.Contains(c.Message, "quota: team") {
		t.Errorf("the condition does not name the counts and the quota: %s", c.Message)
	}
	r.WaitEvent("match", "NotReadyOnTime")
}

func TestOverrideCapsFreezesAndStops(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("shop").Concurrency(1).Set("target-utilization-percentage", "100", "max-scale", "3", "min-scale", "2").Create()
	load := svc.Loop(5, "sleep=500ms")
	svc.Revision.WaitPods(3)

	asked := time.Now()
	applyOverride(r, "cap", "target: {service: shop}, maxScale: 1")
	svc.Revision.WaitReplicas(1)
	svc.Revision.StaysAt(1, 3*time.Second)
	history := svc.Revision.History()
	r.Logf("the cap applied after %v", history[len(history)-1].At.Sub(asked))
	status := waitOverride(r, "cap", "Active", "Conflict=True/Overruled")
	if diff := cmp.Diff([]v1alpha1.AffectedRevision{{Name: svc.Revision.Name, MinScale: 1, MaxScale: ptr.To[int32](1)}}, status.Revisions); diff != "" {
		t.Error(diff)
	}

	applyOverride(r, "cap", "target: {service: shop}, minScale: 0, maxScale: 3")
	svc.Revision.WaitReplicas(3)
	applyOverride(r, "cap", "target: {service: shop}, action: Freeze")
	waitOverride(r, "cap", "Active")
	load.Set(0)
	r.Eventually("Freeze holds the count", func() error {
		return rig.Equal(svc.Revision.PodAutoscaler().Status.GetCondition("Decided").Reason, "Freeze")
	})
	svc.Revision.StaysAt(3, 2*time.Second)

	applyOverride(r, "cap", "target: {service: shop}, action: Stop")
	svc.Revision.WaitPods(0)
	svc.Revision.WaitProxy()
	waiting := svc.Go("")
	svc.Revision.StaysAt(0, 3*time.Second)
	deleteOverride(r, "cap")
	if _, err := waiting(); err != nil {
		t.Errorf("the request that waited through the Stop: %v", err)
	}
	if got := svc.Object().Status.LatestCreatedRevisionName; got != svc.Revision.Name {
		t.Errorf("there is a new Revision, %s", got)
	}
}

func TestOverrideFloorFollowsADeployAndASplit(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("shop").Set("min-scale", "2").Create()
	first, before := svc.Revision, svc.Revision.PodNames()
	applyOverride(r, "event", "target: {service: shop}, minScale: 3")
	first.WaitPods(3)
	if now := first.PodNames(); slices.ContainsFunc(before, func(name string) bool { return !slices.Contains(now, name) }) {
		t.Errorf("the pods were %v, and are now %v", before, now)
	}

	second := svc.Edit("min-scale", "1")
	svc.WaitReady()
	readyAt := second.Object().Status.GetCondition("Ready").LastTransitionTime.Inner.Time
	pods := second.Pods()
	if len(pods) != 3 || slices.ContainsFunc(pods, func(p corev1.Pod) bool { return rig.ReadySince(&p).IsZero() || rig.ReadySince(&p).After(readyAt) }) {
		t.Errorf("the new Revision was ready at %v, before three of its %d pods were", readyAt, len(pods))
	}

	svc.Split(map[*rig.Revision]int64{first: 50, second: 50})
	r.Eventually("the floor is divided", func() error {
		return rig.Equal(fmt.Sprint(waitOverride(r, "event").Revisions), fmt.Sprintf("[{%s 2 <nil>} {%s 1 <nil>}]", first.Name, second.Name))
	})
	first.WaitReplicas(2)
	second.WaitReplicas(1)
}

func TestOverrideOnAKPAServiceIsUndone(t *testing.T) {
	r := rig.New(t)
	// The KPA has had no report of this Revision, as after its own restart.
	svc := r.Service("shop").KPA().Set("initial-scale", "0", "max-scale", "4", "activation-scale", "3").Create()
	original := svc.Revision.Object().Annotations

	applyOverride(r, "event", "target: {service: shop}, minScale: 2, maxScale: 2, scaleBuffer: 1")
	svc.Revision.WaitPods(2)
	pods := svc.Revision.PodNames()
	waitOverride(r, "event", "Active", "Ready=False/Unsupported", "PodsReady=True/FloorMet")

	applyOverride(r, "event", "target: {service: shop}, maxScale: 1")
	svc.Revision.WaitPods(1)
	if left := svc.Revision.PodNames(); !slices.Contains(pods, left[0]) {
		t.Errorf("the pods were restarted: they were %v, and are now %v", pods, left)
	}

	deleteOverride(r, "event")
	waitAnnotations(r, svc.Revision, original)
}

func waitAnnotations(r *rig.Rig, revision *rig.Revision, want map[string]string) {
	r.T.Helper()
	r.Eventually("the annotations are back", func() error {
		if got := revision.Object().Annotations; !maps.Equal(got, want) {
			return fmt.Errorf("(-want +got):\n%s", cmp.Diff(want, got))
		}
		return nil
	})
}

func TestOverridesAreRightAfterTheControllerWasDown(t *testing.T) {
	r := rig.NewSerial(t)
	ours, theirs := r.Service("ours").Set("initial-scale", "0").Submit(), r.Service("theirs").KPA().Set("initial-scale", "0").Create()
	ours.WaitReady()
	original := theirs.Revision.Object().Annotations
	applyOverride(r, "theirs", "target: {service: theirs}, maxScale: 7")
	r.Eventually("the cap is on", func() error {
		return rig.Equal(theirs.Revision.Object().Annotations["autoscaling.knative.dev/max-scale"], "7")
	})

	controller := func(args ...string) string {
		return r.Run("kubectl", append([]string{"-n", rig.SystemNamespace}, args...)...)
	}
	replicas := controller("get", "deployment/headroom-controller", "-o", "jsonpath={.spec.replicas}")
	restart := func() {
		controller("scale", "deployment/headroom-controller", "--replicas", replicas)
		controller("rollout", "status", "deployment/headroom-controller", "--timeout=2m")
	}
	t.Cleanup(restart)
	controller("scale", "deployment/headroom-controller", "--replicas=0")
	r.Eventually("no controller runs", func() error {
		return rig.Equal(strings.Contains(controller("get", "pods", "-o", "name"), rig.Controller), false)
	})
	deleteOverride(r, "theirs")
	applyOverride(r, "ours", fmt.Sprintf(`target: {service: ours}, minScale: 1, window: {start: %q, duration: 1h}`, time.Now().Format(time.RFC3339)))

	restart()
	ours.Revision.WaitReplicas(1)
	waitAnnotations(r, theirs.Revision, original)
}

func TestOverrideOperatorRoleCannotEditAService(t *testing.T) {
	r := rig.New(t)
	r.Service("shop").Set("initial-scale", "0").Submit()
	r.Grant("on-call", "headroom-operator")
	onCall := func(stdin string, args ...string) (string, error) {
		cmd := r.Command(r.Ctx, "kubectl", append([]string{"--as=on-call", "-n", r.Namespace}, args...)...)
		cmd.Stdin = strings.NewReader(stdin)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}

	r.Eventually("an operator can override, budget and read", func() error {
		both := scalingManifest("ScaleOverride", "cap", "target: {service: shop}, maxScale: 5") + "---\n" + scalingManifest("ScaleBudget", "all", "limits: {pods: 5}")
		for _, args := range [][]string{{"apply", "-f", "-"}, {"get", "podautoscalers,scaleoverrides,scalebudgets"}} {
			if out, err := onCall(both, args...); err != nil {
				return fmt.Errorf("%w: %s", err, out)
			}
		}
		return nil
	})
	for _, args := range [][]string{
		{"label", "ksvc/shop", "edited=yes"},
		{"annotate", "revision/shop-00001", "autoscaling.knative.dev/min-scale=9"},
		{"get", "secrets"},
	} {
		if out, err := onCall("", args...); err == nil || !strings.Contains(out, "Forbidden") {
			t.Errorf("kubectl %v was not forbidden: %s", args, out)
		}
	}
}

func TestOverrideMistakesAreRefused(t *testing.T) {
	r := rig.New(t)
	const floor = "target: {service: shop}, minScale: 1, "
	for spec, want := range map[string]string{
		"target: {service: shop}, maxScale: 0":           "use action: Stop",
		floor + `window: {cron: "@daily", duration: 0s}`: "duration must be above zero",

		floor + `window: {cron: "@daily", duration: 1h, timeZone: Europe/Berln}`: `"Europe/Berln": no such time zone`,
	} {
		if out, err := r.Apply(scalingManifest("ScaleOverride", "bad", spec)); err == nil || !strings.Contains(out, want) {
			t.Errorf("%s: got %q, want a refusal with %q", spec, out, want)
		}
	}
}
