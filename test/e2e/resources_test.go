//go:build e2e

package e2e

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// This file writes and reads overrides and budgets for the other tests.

// scalingManifest takes the fields of a spec, in YAML's flow style.
func scalingManifest(kind, name, spec string) string {
	return fmt.Sprintf("apiVersion: scaling.headroom.dev/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n", kind, name, spec)
}

func mustApply(r *rig.Rig, manifest string) {
	r.T.Helper()
	if out, err := r.Apply(manifest); err != nil {
		r.T.Fatalf("kubectl apply: %v\n%s", err, out)
	}
}

func applyOverride(r *rig.Rig, name, spec string) {
	r.T.Helper()
	patch := metav1.PatchOptions{FieldManager: "e2e", Force: ptr.To(true)}
	_, err := r.Scaling.ScaleOverrides(r.Namespace).Patch(r.Ctx, name, types.ApplyPatchType, []byte(scalingManifest("ScaleOverride", name, spec)), patch)
	r.Must(err)
}

func deleteOverride(r *rig.Rig, name string) {
	r.T.Helper()
	r.Must(r.Scaling.ScaleOverrides(r.Namespace).Delete(r.Ctx, name, metav1.DeleteOptions{}))
}

// waitOverride waits for a status that has each of facts: a phase, or a condition as Type=Status/Reason.
func waitOverride(r *rig.Rig, name string, facts ...string) v1alpha1.ScaleOverrideStatus {
	r.T.Helper()
	var status v1alpha1.ScaleOverrideStatus
	client := r.Scaling.ScaleOverrides(r.Namespace)
	r.Eventually(fmt.Sprintf("override %s is %v", name, facts), func() error {
		o, err := client.Get(r.Ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		status = o.Status
		have := []string{status.Phase}
		for _, c := range status.Conditions {
			have = append(have, fmt.Sprintf("%s=%s/%s", c.Type, c.Status, c.Reason))
		}
		if status.ObservedGeneration != o.Generation || slices.ContainsFunc(facts, func(f string) bool { return !slices.Contains(have, f) }) {
			return fmt.Errorf("its status is %+v", status)
		}
		return nil
	})
	return status
}
