package handover

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	"k8s.io/utils/ptr"
	"knative.dev/serving/pkg/apis/autoscaling"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/settings/originals"
)

// The KPA drops initial-scale as soon as a Revision is ready, which is before
// its traffic comes, and then takes a window to see all of that. So a Revision
// that is made for it has a min-scale of the pods now serving, until a window
// after the traffic has moved.

// undoKey holds the Changes that take that floor off again, so that a second run
// can. It has Serving's prefix because any other annotation would restart the pods.
const undoKey = annotation.Prefix + "headroom-migration"

func settingsOf(annotations map[string]string) scaler.Settings {
	return resolve(annotations).Settings
}

// floorFor returns the Edit that gives a Revision a floor, or nil if it has one as high.
// The bounds that count are those in force, which may be an override's.
func floorFor(revision *servingv1.Revision, pods int32) *Edit {
	own, policy := originals.Of(revision.Annotations), settingsOf(revision.Annotations).Policy
	if pods = min(pods, policy.Ceiling().Pods); pods <= max(policy.Min, 1) {
		return nil
	}
	changes := Changes{autoscaling.MinScaleAnnotationKey: ptr.To(strconv.Itoa(int(pods)))}
	if policy.Activation > 0 {
		changes[autoscaling.ActivationScaleKey] = nil // Serving refuses one that is below min-scale.
	}
	undo := Changes{}
	for key := range changes {
		if undo[key] = nil; own[key] != "" {
			undo[key] = ptr.To(own[key])
		}
	}
	text, _ := json.Marshal(undo) //nolint:errchkjson // Strings cannot fail.
	changes[undoKey] = ptr.To(string(text))
	return &Edit{Kind: kindRevision, Namespace: revision.Namespace, Name: revision.Name, Changes: changes}
}

// releaseOf returns the Edit that takes a floor off a Revision, or nil if it has none.
func releaseOf(revision *servingv1.Revision) *Edit {
	var undo Changes
	if json.Unmarshal([]byte(revision.Annotations[undoKey]), &undo) != nil {
		return nil
	}
	changes := Changes{undoKey: nil}
	for _, key := range []string{autoscaling.MinScaleAnnotationKey, autoscaling.ActivationScaleKey} {
		if value, changed := undo[key]; changed {
			changes[key] = value
		}
	}
	return &Edit{Kind: kindRevision, Namespace: revision.Namespace, Name: revision.Name, Changes: changes}
}

// ReleaseFloors takes off the floors that this run, or an interrupted one, has
// put on a Scope's Revisions. It first gives the KPA a window to see their load.
func (c Cluster) ReleaseFloors(ctx context.Context, s Scope) error {
	revisions, err := c.Serving.ServingV1().Revisions(s.Namespace).List(ctx, s.selector())
	if err != nil {
		return err
	}
	var edits []Edit
	var window time.Duration
	for i := range revisions.Items {
		revision := &revisions.Items[i]
		if e := releaseOf(revision); e != nil {
			if edits = append(edits, *e); revision.IsReady() {
				window = max(window, settingsOf(revision.Annotations).Sizing.Window)
			}
		}
	}
	if window > 0 {
		c.Say("Keeping the pods for %s, until the KPA has seen a window of their load.", annotation.FormatDuration(window))
		select {
		case <-time.After(window):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return each(edits, func(e *Edit) error { return IgnoreNotFound(c.patch(ctx, e)) })
}
