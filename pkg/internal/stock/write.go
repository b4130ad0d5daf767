package stock

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	servingclient "knative.dev/serving/pkg/client/clientset/versioned/typed/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/internal/override"
)

const pageSize = 250

// Write gives a Revision the annotations want, unless it has changed since it
// was read. It makes no call if there is nothing to change.
func Write(ctx context.Context, client servingclient.RevisionsGetter, revision *servingv1.Revision, want map[string]string) error {
	changes := map[string]*string{}
	for key := range revision.Annotations {
		if _, kept := want[key]; !kept {
			changes[key] = nil
		}
	}
	for key, value := range want {
		if revision.Annotations[key] != value {
			changes[key] = &value
		}
	}
	if len(changes) == 0 {
		return nil
	}
	patch, err := json.Marshal(map[string]map[string]any{"metadata": {"resourceVersion": revision.ResourceVersion, "annotations": changes}})
	if err != nil {
		return err
	}
	_, err = client.Revisions(revision.Namespace).Patch(ctx, revision.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

// Restore gives every Revision that an override has changed its original
// annotations back, in a namespace or with "" in all, and calls restored for
// each. It carries on past a failure. The controllers must be stopped first,
// or they will apply open overrides again.
func Restore(ctx context.Context, client servingclient.RevisionsGetter, namespace string, restored func(types.NamespacedName)) error {
	var errs []error
	for options := (metav1.ListOptions{Limit: pageSize}); ; {
		page, err := client.Revisions(namespace).List(ctx, options)
		if err != nil {
			return errors.Join(append(errs, fmt.Errorf("listing Revisions: %w", err))...)
		}
		for i := range page.Items {
			if _, held := page.Items[i].Annotations[OriginalsKey]; !held {
				continue
			}
			key := types.NamespacedName{Namespace: page.Items[i].Namespace, Name: page.Items[i].Name}
			if err := restore(ctx, client, key); err == nil {
				restored(key)
			} else if !apierrors.IsNotFound(err) {
				errs = append(errs, fmt.Errorf("restoring Revision %s: %w", key, err))
			}
		}
		if options.Continue = page.Continue; page.Continue == "" {
			return errors.Join(errs...)
		}
	}
}

func restore(ctx context.Context, client servingclient.RevisionsGetter, key types.NamespacedName) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		revision, err := client.Revisions(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		// With no Effect, the cluster's defaults are not read.
		want, err := Rewrite(revision.Annotations, &override.Effect{}, nil)
		if err != nil {
			return err
		}
		return Write(ctx, client, revision, want)
	})
}
