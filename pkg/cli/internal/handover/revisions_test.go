package handover

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"knative.dev/serving/pkg/apis/autoscaling"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/test/helpers/memapi"
)

const kindHPA = "HorizontalPodAutoscaler"

func (w *world) moveRevisions(to string) error {
	return w.MoveRevisions(w.t.Context(), w.plan(Options{To: to, Default: w.defaultClass}), 30*time.Second)
}

// bothWays runs a test for a Service of each class that is to move to the other.
func bothWays(t *testing.T, test func(w *world, to string)) {
	t.Helper()
	for from, to := range map[string]string{"kpa": annotation.Class, "headroom": autoscaling.KPA} {
		t.Run("from "+from, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.deploy("class="+from, 1)
				test(w, to)
			})
		})
	}
}

func TestARevisionHasMovedOnceItsNewClassHasTakenItUp(t *testing.T) {
	bothWays(t, func(w *world, to string) {
		w.with(func() { w.absent = to })
		w.wantError(w.moveRevisions(to), "Revision store/shop-1: its annotations have changed, but class "+to+" has not taken it up")
		w.wantSaid("has moved", false)
	})
}

func TestAnEditThatServingDoesNotPassOnGoesToThePodAutoscaler(t *testing.T) {
	bothWays(t, func(w *world, to string) {
		w.with(func() { w.unsynced = true })
		began := time.Now()
		w.must(w.moveRevisions(to))
		if class := w.get("PodAutoscaler", "shop-1").GetAnnotations()[autoscaling.ClassAnnotationKey]; class != to || time.Since(began) < syncPatience {
			w.t.Errorf("the class is %s after %v", class, time.Since(began))
		}
	})
}

func TestAUserWhoMayNotEditAPodAutoscalerWaitsForServing(t *testing.T) {
	bothWays(t, func(w *world, to string) {
		w.with(func() {
			w.unsynced, w.faults["PATCH podautoscalers"] = true, refusal{http.StatusForbidden, "not yours"}
		})
		time.AfterFunc(2*syncPatience, func() { w.with(func() { w.unsynced = false }) })
		w.must(w.moveRevisions(to))
	})
}

func TestAnUnreachableRevisionIsNotWaitedFor(t *testing.T) {
	bothWays(t, func(w *world, to string) {
		w.with(func() {
			w.absent = to
			w.merge(w.get("PodAutoscaler", "shop-1"), "spec: {reachability: Unreachable}")
		})
		w.must(w.moveRevisions(to))
	})
}

func TestNoMetricIsWaitedForInANamespaceThatIsGoing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.deploy("class=headroom", 1)
		w.with(func() {
			w.absent = autoscaling.KPA
			w.put(`{apiVersion: v1, kind: Namespace, metadata: {name: store, deletionTimestamp: "2000-01-01T00:00:00Z"}}`)
		})
		w.must(w.moveRevisions(autoscaling.KPA))
	})
}

func TestOneRevisionThatFailsOrGoesStopsNoOther(t *testing.T) {
	inWorld(t, func(w *world) {
		for _, target := range []string{"1", "2", "3"} {
			w.deploy("target="+target, 1)
		}
		p := w.plan(Options{To: annotation.Class, Default: autoscaling.KPA})
		w.with(func() {
			w.merge(w.get(kindRevision, "shop-1"), "metadata: {annotations: %s}", flow(keys("min-scale=x")))
			w.api.Delete(memapi.KeyOf(w.get(kindRevision, "shop-2")))
		})
		err := w.MoveRevisions(w.t.Context(), p, patience)
		if w.wantError(err, "Revision store/shop-1: admission webhook denied"); strings.Contains(fmt.Sprint(err), "shop-2") {
			w.t.Errorf("one that has gone is a failure: %v", err)
		}
		w.wantRevision("shop-3", "class=headroom target=3")
	})
}

func TestTheHPAGoesWithItsClass(t *testing.T) {
	for name, trouble := range map[string]func(*world){
		"at once": func(w *world) {
			if w.must(w.moveRevisions(annotation.Class)); w.get(kindHPA, "shop-1") != nil {
				w.t.Error("the HorizontalPodAutoscaler outlasts the move")
			}
		},
		"for a user who may read none": func(w *world) {
			w.with(func() { w.faults["GET horizontalpodautoscalers"] = refusal{http.StatusForbidden, "not yours"} })
			w.must(w.moveRevisions(annotation.Class))
			w.with(func() { clear(w.faults) })
		},
		"after an interruption": func(w *world) {
			ctx, cancel := context.WithTimeout(w.t.Context(), poll)
			defer cancel()
			w.wantError(w.migrate(ctx, annotation.Class), "has not taken it up")
			time.Sleep(time.Minute)
		},
		"after a failure to read it": func(w *world) {
			w.with(func() {
				w.faults["GET horizontalpodautoscalers"] = refusal{http.StatusInternalServerError, "etcd is slow"}
			})
			w.wantError(w.moveRevisions(annotation.Class), "etcd is slow")
			w.with(func() { clear(w.faults) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.deploy("class=hpa", 1)
				trouble(w)
				if w.must(w.migrate(w.t.Context(), annotation.Class)); w.get(kindHPA, "shop-1") != nil {
					w.t.Error("the HorizontalPodAutoscaler goes on scaling")
				}
			})
		})
	}
}

func TestSomebodyElsesHPAStays(t *testing.T) {
	inWorld(t, func(w *world) {
		w.deploy("", 1)
		w.put(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {namespace: store, name: shop-1}}`)
		if w.must(w.migrate(w.t.Context(), annotation.Class)); w.get(kindHPA, "shop-1") == nil {
			w.t.Error("it was deleted")
		}
	})
}

func TestCheckChangesNothingAndFindsARefusal(t *testing.T) {
	inWorld(t, func(w *world) {
		w.deploy("target=5", 1)
		p := w.plan(Options{To: annotation.Class, Default: autoscaling.KPA})
		w.must(w.Check(w.t.Context(), p))
		w.wantRevision("shop-1", "target=5")
		w.wantKeys("the template", templateOf(w.get(kindService, "shop")), "target=5")

		for fault, refused := range map[refusal]bool{
			{http.StatusForbidden, "a policy says no"}:                          true,
			{http.StatusBadRequest, "dry run failed with exceeded quota: team"}: false,
			{http.StatusNotFound, "it has gone"}:                                false,
		} {
			for _, call := range []string{"PATCH services", "PATCH revisions"} {
				w.with(func() { w.faults = map[string]refusal{call: fault} })
				if err := w.Check(w.t.Context(), p); (err != nil) != refused {
					w.t.Errorf("%s, %s: the error is %v", call, fault.message, err)
				}
			}
		}
	})
}
