package removal

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"knative.dev/serving/pkg/autoscaler/config/autoscalerconfig"
	servingclient "knative.dev/serving/pkg/client/clientset/versioned/typed/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/settings/originals"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

const pageSize = 250

// restoreRevisions gives every Revision that an override has changed its original
// annotations back, and calls restored for each, with what could not be.
// It carries on past a failure. The controllers must be stopped first,
// or they will apply open overrides again.
func restoreRevisions(ctx context.Context, client servingclient.RevisionsGetter, restored func(key types.NamespacedName, loss string)) error {
	var errs []error
	for options := (metav1.ListOptions{Limit: pageSize}); ; {
		page, err := client.Revisions(metav1.NamespaceAll).List(ctx, options)
		if err != nil {
			return errors.Join(append(errs, fmt.Errorf("listing Revisions: %w", err))...)
		}
		for i := range page.Items {
			if _, held := page.Items[i].Annotations[originals.Key]; !held {
				continue
			}
			key := types.NamespacedName{Namespace: page.Items[i].Namespace, Name: page.Items[i].Name}
			if err := restoreRevision(ctx, client, key); err == nil {
				restored(key, originals.Loss(page.Items[i].Annotations))
			} else if !apierrors.IsNotFound(err) {
				errs = append(errs, fmt.Errorf("restoring Revision %s: %w", key, err))
			}
		}
		if options.Continue = page.Continue; page.Continue == "" {
			return errors.Join(errs...)
		}
	}
}

func restoreRevision(ctx context.Context, client servingclient.RevisionsGetter, key types.NamespacedName) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		revision, err := client.Revisions(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		// With no Effect, the cluster's settings say only what Serving refuses, and these refuse the least.
		want := originals.Rewrite(revision.Annotations, &override.Effect{}, &autoscalerconfig.Config{AllowZeroInitialScale: true})
		if patch := originals.Patch(revision, want); patch != nil {
			_, err = client.Revisions(key.Namespace).Patch(ctx, key.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		}
		return err
	})
}
