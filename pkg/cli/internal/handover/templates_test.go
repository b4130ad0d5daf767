package handover

import (
	"context"
	"net/http"
	"testing"
	"time"

	"knative.dev/serving/pkg/apis/autoscaling"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/test/helpers/memapi"
)

func (w *world) wantTook(revision string, pods int) {
	w.t.Helper()
	w.with(func() {
		if got := w.tookTraffic[revision]; got != pods {
			w.t.Errorf("%s has taken the traffic with %d pods, want %d", revision, got, pods)
		}
	})
}

func (w *world) moveTemplates(to string, tolerant bool) error {
	return w.MoveTemplates(w.t.Context(), w.plan(Options{To: to, Default: w.defaultClass}), time.Minute, tolerant)
}

func TestTheKPAsRevisionTakesTheTrafficWithThePodsThatServed(t *testing.T) {
	inWorld(t, func(w *world) {
		w.deploy("class=headroom activation-scale=2 window=90s", 4)
		w.must(w.migrate(w.t.Context(), autoscaling.KPA))
		w.wantTook("shop-2", 4)
		if kept := time.Since(w.movedAt); kept < 90*time.Second {
			w.t.Errorf("the floor went %v after the traffic came", kept)
		}
		w.wantRevision("shop-1", "class=kpa metric=concurrency activation-scale=2 window=90s")
		w.wantRevision("shop-2", "class=kpa activation-scale=2 window=90s")
		w.wantSaid("Warning", false)
		if p := w.plan(Options{To: autoscaling.KPA, Default: autoscaling.KPA}); !p.Empty() {
			w.t.Errorf("a second run would do %q", p.Lines())
		}
	})
}

func TestHeadroomsRevisionGetsNoFloor(t *testing.T) {
	for annotations, warms := range map[string]bool{"": true, "rollout=cold": false} {
		inWorld(t, func(w *world) {
			w.deploy(annotations, 3)
			w.must(w.moveTemplates(annotation.Class, false))
			w.wantRevision("shop-2", "class=headroom "+annotations)
			w.wantSaid("starts the pods that the load needs", warms)
			// Headroom may need fewer pods than the KPA had, so only a cold start with fewer is worth a warning.
			w.wantSaid("it took the traffic with 1 of 3 pods", !warms)
		})
	}
}

func TestWithTooLittleRoomTheTrafficMovesToThePodsThatFit(t *testing.T) {
	inWorld(t, func(w *world) {
		w.deploy("class=headroom", 4)
		// The second new pod is still starting when the first is ready.
		w.with(func() { w.room = 5 })
		time.AfterFunc(podStart+2*time.Second, func() { w.with(func() { w.room = 6 }) })
		w.must(w.moveTemplates(autoscaling.KPA, false))
		w.wantTook("shop-2", 2)
		w.wantSaid("it took the traffic with 2 of 4 pods", true)
		if floor := floorOf(w.get(kindRevision, "shop-2").GetAnnotations()); floor != 4 {
			w.t.Errorf("the floor is %d, so the rest would not start once the old pods have gone", floor)
		}
	})
}

func TestRoomThatComesLateIsWaitedFor(t *testing.T) {
	inWorld(t, func(w *world) {
		w.deploy("class=headroom", 2)
		w.with(func() { w.room = 2 })
		time.AfterFunc(20*time.Second, func() { w.with(func() { w.room = 4 }) })
		w.must(w.moveTemplates(autoscaling.KPA, false))
		w.wantTook("shop-2", 2)
	})
}

func TestARevisionThatNeverServesIsReported(t *testing.T) {
	for want, trouble := range map[string]func(*world){
		"ExitCode1":             func(w *world) { w.crashes = true },
		"its pods find no room": func(w *world) { w.room = 2 },
	} {
		for _, tolerant := range []bool{false, true} {
			inWorld(t, func(w *world) {
				w.deploy("class=headroom", 2)
				w.with(func() { trouble(w) })
				if err := w.moveTemplates(autoscaling.KPA, tolerant); tolerant {
					w.must(err)
				} else {
					w.wantError(err, want)
				}
				w.wantSaid(want, tolerant)

				// It has no load to be seen, so its floor goes at once.
				began := time.Now()
				w.must(w.ReleaseFloors(w.t.Context(), shop))
				if w.wantRevision("shop-2", "class=kpa"); time.Since(began) > 0 {
					w.t.Errorf("the floor went after %v", time.Since(began))
				}
			})
		}
	}
}

func TestAnInterruptionIsNeverTolerated(t *testing.T) {
	inWorld(t, func(w *world) {
		w.deploy("class=headroom", 1)
		ctx, cancel := context.WithTimeout(w.t.Context(), podStart/2)
		defer cancel()
		w.wantError(w.MoveTemplates(ctx, w.plan(Options{To: autoscaling.KPA}), patience, true), "is not ready")
	})
}

func TestTrafficThatDoesNotMoveIsNeverTolerated(t *testing.T) {
	inWorld(t, func(w *world) {
		w.deploy("class=headroom", 1)
		w.with(func() { w.noIngress = true })
		w.wantError(w.moveTemplates(autoscaling.KPA, true), "shop-2 is ready, and the traffic has yet to move there")
	})
}

func TestATemplatesNameIsCleared(t *testing.T) {
	inWorld(t, func(w *world) {
		w.put(`{apiVersion: serving.knative.dev/v1, kind: Service, metadata: {namespace: store, name: shop}, spec: {template: {metadata: {name: shop-1, annotations: {}}}}}`)
		w.deploy("", 1)
		w.must(w.migrate(w.t.Context(), annotation.Class))
		w.wantRevision("shop-2", "class=headroom")
	})
}

func TestADeployJustBeforeIsNotTakenForTheNewRevision(t *testing.T) {
	inWorld(t, func(w *world) {
		w.deploy("class=headroom", 3)
		w.with(func() { w.merge(w.get(kindService, "shop"), "spec: {template: {spec: {timeoutSeconds: 30}}}") })
		time.Sleep(time.Second)
		w.must(w.moveTemplates(autoscaling.KPA, false))
		w.wantTook("shop-3", 3)
		w.wantRevision("shop-2", "class=headroom")
	})
}

func TestAServiceThatHasNoConfigurationYetIsMoved(t *testing.T) {
	inWorld(t, func(w *world) {
		w.put(`{apiVersion: serving.knative.dev/v1, kind: Service, metadata: {namespace: store, name: shop}, spec: {template: {metadata: {annotations: %s}}}}`, flow(keys("class=headroom")))
		w.must(w.moveTemplates(autoscaling.KPA, false))
		w.wantKeys("the template", templateOf(w.get(kindService, "shop")), "class=kpa")
		w.wantSaid("has rolled out Revision shop-2", true)
	})
}

func TestAServiceThatIsDeletedMeanwhileIsNoFailure(t *testing.T) {
	for _, after := range []time.Duration{0, poll, 5 * time.Second} {
		inWorld(t, func(w *world) {
			w.deploy("class=headroom", 1)
			p := w.plan(Options{To: autoscaling.KPA})
			time.AfterFunc(after, func() {
				w.with(func() {
					for _, key := range w.api.Keys() {
						w.api.Delete(key)
					}
				})
			})
			w.must(w.MoveTemplates(w.t.Context(), p, patience, false))
		})
	}
}

func TestAConfigurationOfItsOwnIsMoved(t *testing.T) {
	inWorld(t, func(w *world) {
		w.deploy("class=headroom", 1)
		w.with(func() {
			w.api.Delete(memapi.KeyOf(w.get(kindService, "shop")))
			w.merge(w.get(kindConfiguration, "shop"), "metadata: {labels: null}")
		})
		inventory, err := w.Survey(w.t.Context(), Scope{})
		w.must(err)
		p, err := inventory.Plan(Options{To: autoscaling.KPA, Default: autoscaling.KPA, Implicit: true})
		w.must(err)
		w.must(w.MoveTemplates(w.t.Context(), p, patience, false))
		w.wantRevision("shop-2", "")
	})
}

// The first run stops as the Revisions move, as the new one warms, as the traffic moves, or in the window after.
func TestASecondRunFinishesAnInterruptedOne(t *testing.T) {
	for _, after := range []time.Duration{time.Second, 6 * time.Second, 10 * time.Second, 22 * time.Second, 40 * time.Second} {
		t.Run(after.String(), func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.deploy("class=headroom min-scale=1", 3)
				ctx, cancel := context.WithTimeout(w.t.Context(), after)
				defer cancel()
				w.wantError(w.migrate(ctx, autoscaling.KPA), "context deadline exceeded")
				w.must(w.migrate(w.t.Context(), autoscaling.KPA))
				if w.wantTook("shop-2", 3); time.Since(w.movedAt) < time.Minute {
					w.t.Errorf("the floor went %v after the traffic came", time.Since(w.movedAt))
				}
				w.wantRevision("shop-1", "class=kpa metric=concurrency min-scale=1")
				w.wantRevision("shop-2", "class=kpa min-scale=1")
			})
		})
	}
}

func TestAFloorThatCannotComeOffIsFoundByTheDryRun(t *testing.T) {
	inWorld(t, func(w *world) {
		w.deploy("class=kpa min-scale=3 headroom-migration={}", 1)
		w.with(func() { w.faults["PATCH revisions"] = refusal{http.StatusForbidden, "a policy says no"} })
		w.wantError(w.Check(w.t.Context(), w.plan(Options{To: autoscaling.KPA})), "a policy says no")
	})
}

func TestAFloorOfARevisionThatIsOutOfDateIsNotWaitedFor(t *testing.T) {
	inWorld(t, func(w *world) {
		w.deploy("class=kpa min-scale=3 headroom-migration={}", 1)
		w.deploy("class=kpa headroom-migration=", 1)
		w.must(w.moveTemplates(autoscaling.KPA, false))
	})
}
