package handover

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// atOnce is how many edits are in progress together.
const atOnce = 8

// The kinds of object that an Edit is for.
const (
	kindRevision      = "Revision"
	kindService       = "Service"
	kindConfiguration = "Configuration"
)

// Edit is a change to the annotations of a Revision, or of a template.
type Edit struct {
	Kind      string  `json:"kind"`
	Namespace string  `json:"namespace"`
	Name      string  `json:"name"`
	Changes   Changes `json:"annotations"`
	// DropName clears a template's name, as Serving refuses to use one twice.
	DropName bool `json:"dropName,omitempty"`
	// Owner names the Service or Configuration that it is for.
	Owner string `json:"-"`
}

func (e *Edit) String() string { return e.Kind + " " + e.Namespace + "/" + e.Name }

// body is the Edit as a merge patch.
func (e *Edit) body() []byte {
	annotations, _ := json.Marshal(e.Changes) //nolint:errchkjson // Strings cannot fail.
	switch {
	case e.Kind == kindRevision:
		return fmt.Appendf(nil, `{"metadata":{"annotations":%s}}`, annotations)
	case e.DropName:
		return fmt.Appendf(nil, `{"spec":{"template":{"metadata":{"name":null,"annotations":%s}}}}`, annotations)
	}
	return fmt.Appendf(nil, `{"spec":{"template":{"metadata":{"annotations":%s}}}}`, annotations)
}

// Check submits every edit as a dry run, so that a refusal comes before any change.
func (c Cluster) Check(ctx context.Context, p *Plan) error {
	return each(slices.Concat(p.Revisions, p.Templates, p.Floors), func(e *Edit) error {
		err := c.patch(ctx, e, metav1.DryRunAll)
		// In a dry run alone, Serving also tries to create a pod. A full quota refuses that, and would not refuse the edit.
		if err != nil && strings.Contains(err.Error(), "dry run failed with") {
			return nil
		}
		return IgnoreNotFound(err)
	})
}

func (c Cluster) patch(ctx context.Context, e *Edit, dryRun ...string) (err error) {
	client, options := c.Serving.ServingV1(), metav1.PatchOptions{DryRun: dryRun}
	switch e.Kind {
	case kindRevision:
		_, err = client.Revisions(e.Namespace).Patch(ctx, e.Name, types.MergePatchType, e.body(), options)
	case kindService:
		_, err = client.Services(e.Namespace).Patch(ctx, e.Name, types.MergePatchType, e.body(), options)
	case kindConfiguration:
		_, err = client.Configurations(e.Namespace).Patch(ctx, e.Name, types.MergePatchType, e.body(), options)
	}
	return err
}

// each carries on past a failure, and names the object in each error.
func each(edits []Edit, do func(*Edit) error) error {
	var group errgroup.Group
	group.SetLimit(atOnce)
	errs := make([]error, len(edits))
	for i := range edits {
		group.Go(func() error {
			if err := do(&edits[i]); err != nil {
				errs[i] = fmt.Errorf("%s: %w", &edits[i], err)
			}
			return nil
		})
	}
	_ = group.Wait() // The errors are in errs.
	return errors.Join(errs...)
}

// IgnoreNotFound suits a step that has nothing left to do once its object has gone.
func IgnoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
