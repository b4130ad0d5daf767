package removal

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/serving/pkg/apis/autoscaling"

	"github.com/headroom-autoscaler/headroom/pkg/admission/boost"
	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/handover"
	booster "github.com/headroom-autoscaler/headroom/pkg/reconciler/boost"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/settings/originals"
)

func (r *Remover) planHandBack(ctx context.Context) (*handover.Plan, error) {
	class, err := r.DefaultClass(ctx, r.ServingNamespace)
	if err != nil {
		return nil, err
	}
	if class == annotation.Class {
		class = autoscaling.KPA // The first step sees to that.
	}
	inventory, err := r.Survey(ctx, handover.Scope{})
	if err != nil {
		return nil, err
	}
	return inventory.Plan(handover.Options{To: autoscaling.KPA, Default: class, Implicit: true, KeepTemplates: r.KeepTemplates})
}

func (r *Remover) findOurs(ctx context.Context) (items []string, err error) {
	p, err := r.planHandBack(ctx)
	if err != nil {
		return nil, err
	}
	return p.Lines(), nil
}

func (r *Remover) handBack(ctx context.Context) error {
	p, err := r.planHandBack(ctx)
	if err != nil || p.Empty() {
		return err
	}
	if err := r.awaitKPA(ctx); err != nil {
		return err
	}
	if err := r.MoveRevisions(ctx, p, r.Timeout); err != nil {
		return err
	}
	return errors.Join(r.MoveTemplates(ctx, p, r.Timeout, true), r.ReleaseFloors(ctx, handover.Scope{}))
}

// findLeftovers includes the Revisions that have yet to go back.
func (r *Remover) findLeftovers(ctx context.Context) ([]string, error) {
	n, err := r.CountLeftovers(ctx)
	if err != nil || n == 0 {
		return nil, err
	}
	return []string{fmt.Sprintf("on %d of the PodAutoscalers, and their Deployments", n)}, nil
}

// finishHandBack first hands back any Revision that was made in the meantime.
func (r *Remover) finishHandBack(ctx context.Context) error {
	if err := r.handBack(ctx); err != nil {
		return err
	}
	return r.removeLeftovers(ctx)
}

func (r *Remover) removeLeftovers(ctx context.Context) error {
	return errors.Join(r.RemoveLeftovers(ctx, handover.Scope{}), r.RemoveRecords(ctx))
}

var boosted = metav1.ListOptions{LabelSelector: boost.Label}

func (r *Remover) findBoosts(ctx context.Context) (items []string, err error) {
	pods, err := r.Kube.CoreV1().Pods("").List(ctx, boosted)
	if err != nil {
		return nil, fmt.Errorf("listing pods: %w", err)
	}
	for i := range pods.Items {
		if pod := &pods.Items[i]; pod.DeletionTimestamp == nil {
			items = append(items, "Pod "+pod.Namespace+"/"+pod.Name)
		}
	}
	return items, nil
}

// endBoosts only warns of a pod that it cannot resize: that one merely keeps more CPU than it needs.
func (r *Remover) endBoosts(ctx context.Context) error {
	var stuck []error
	err := r.await(ctx, "the boosts to end", func(ctx context.Context) (bool, error) {
		pods, err := r.Kube.CoreV1().Pods("").List(ctx, boosted)
		if err != nil {
			return false, err
		}
		stuck = nil
		for i := range pods.Items {
			pod := &pods.Items[i]
			if done, err := booster.End(ctx, r.Kube.CoreV1(), pod); !done {
				stuck = append(stuck, errors.Join(fmt.Errorf("pod %s/%s keeps its boost until it is replaced", pod.Namespace, pod.Name), err))
			}
		}
		return len(stuck) == 0, nil
	})
	if len(stuck) == 0 || ctx.Err() != nil {
		return err
	}
	r.Say("Warning: %v", errors.Join(stuck...))
	return nil
}

func (r *Remover) findOverridden(ctx context.Context) (items []string, err error) {
	revisions, err := r.Serving.ServingV1().Revisions("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing Revisions: %w", err)
	}
	for i := range revisions.Items {
		if revision := &revisions.Items[i]; revision.Annotations[originals.Key] != "" {
			items = append(items, "Revision "+revision.Namespace+"/"+revision.Name)
		}
	}
	return items, nil
}

func (r *Remover) restoreOverridden(ctx context.Context) error {
	return restoreRevisions(ctx, r.Serving.ServingV1(), func(key types.NamespacedName, loss string) {
		if loss != "" {
			r.Say("Warning: Revision %s: %s", key, loss)
		} else {
			r.Say("Revision %s has its own bounds again.", key)
		}
	})
}
