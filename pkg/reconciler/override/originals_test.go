package override

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"knative.dev/serving/pkg/apis/autoscaling"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/settings/originals"
	"github.com/headroom-autoscaler/headroom/test/helpers/apitest"
)

// annotate changes shop's annotations, as its tenant may. An empty value removes one.
func (c cluster) annotate(changes map[string]string) {
	revision := apitest.Get[servingv1.Revision](c.Server, ref("revisions", shop))
	maps.Copy(revision.Annotations, changes)
	maps.DeleteFunc(revision.Annotations, func(_, value string) bool { return value == "" })
	text, err := json.Marshal(revision)
	if err != nil {
		c.t.Fatal(err)
	}
	c.Put("%s", text)
}

func (c cluster) wantMaxScale(want string) {
	c.t.Helper()
	if got := c.annotations()[autoscaling.MaxScaleAnnotationKey]; got != want {
		c.t.Errorf("max-scale is %q after %v, want %q", got, time.Since(c.midnight), want)
	}
}

func TestARecordThatIsTamperedWithIsPutBack(t *testing.T) {
	for name, text := range map[string]string{
		"garbled": "{oops", "deleted": "", "emptied": `{"v":1,"changes":{}}`,
		"forged": `{"v":1,"changes":{"autoscaling.knative.dev/max-scale":{"was":"900","set":"2"}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			onCluster(t, func(c cluster) {
				c.addService(shop, autoscaling.KPA)
				c.annotate(map[string]string{autoscaling.MaxScaleAnnotationKey: "8"})
				c.override(shop, "maxScale: 2")
				a, b := c.Start("a", NewController), c.Start("b", NewController)
				a.Promote()
				c.at(time.Minute)
				held := c.annotations()

				// The leader that mends it is not the one that wrote it.
				a.Demote()
				b.Promote()
				c.at(2 * time.Minute)
				c.annotate(map[string]string{originals.Key: text})
				c.at(3 * time.Minute)
				if diff := cmp.Diff(held, c.annotations()); diff != "" {
					c.t.Errorf("the annotations (-want +got):\n%s", diff)
				}
				c.Delete(ref("scaleoverrides", shop))
				c.at(4 * time.Minute)
				c.wantMaxScale("8")
			})
		})
	}
}

func TestAnOverrideAppliesOverARecordThatNobodyKnows(t *testing.T) {
	onCluster(t, func(c cluster) {
		c.addService(shop, autoscaling.KPA)
		c.annotate(map[string]string{autoscaling.MaxScaleAnnotationKey: "50", originals.Key: "{oops"})
		// An event's name is its object's and the time, so this override has another name than the Revision.
		c.Put(`{apiVersion: scaling.headroom.dev/v1alpha1, kind: ScaleOverride, metadata: {namespace: team, name: cap},
			spec: {target: {service: shop}, maxScale: 2}}`)
		c.Start("a", NewController).Promote()
		c.at(time.Minute)
		c.wantMaxScale("2")
		if !slices.ContainsFunc(c.Writes(), func(w apitest.Write) bool { return w.Resource == "events" && c.reasonOf(w.Ref) == "OriginalsLost" }) {
			c.t.Error("no event tells of the record")
		}
		c.Delete(apitest.Ref{Resource: "scaleoverrides", Namespace: "team", Name: "cap"})
		c.at(2 * time.Minute)
		c.wantMaxScale("50")
	})
}

func (c cluster) reasonOf(event apitest.Ref) string {
	return apitest.Get[corev1.Event](c.Server, event).Reason
}

func TestALeaderThatReturnsTrustsWhatAnotherWrote(t *testing.T) {
	onCluster(t, func(c cluster) {
		c.addService(shop, autoscaling.KPA)
		c.annotate(map[string]string{autoscaling.MaxScaleAnnotationKey: "8"})
		c.override(shop, "maxScale: 2")
		a, b := c.Start("a", NewController), c.Start("b", NewController)
		a.Promote()
		c.at(time.Minute)
		a.Demote()
		b.Promote()
		c.annotate(map[string]string{autoscaling.MaxScaleAnnotationKey: "9"})
		c.at(2 * time.Minute)
		b.Demote()
		a.Promote()
		c.Delete(ref("scaleoverrides", shop))
		c.at(3 * time.Minute)
		c.wantMaxScale("9")
	})
}
