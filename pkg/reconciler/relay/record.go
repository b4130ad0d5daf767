package relay

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-autoscaler/headroom/pkg/relay/attachment"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
)

// memory keeps the record between passes, so that the rescue's clocks run even while it cannot be stored.
type memory struct {
	record attachment.Record
	// stored is the annotation as it was last read or written.
	stored string
}

// recall returns the record. A stored one that somebody else has changed replaces the one in memory.
func (m *memory) recall(upstream *corev1.Service) attachment.Record {
	if upstream != nil && upstream.Annotations[wiring.RecordKey] != m.stored {
		m.stored = upstream.Annotations[wiring.RecordKey]
		m.record = wiring.DecodeRecord(m.stored)
	}
	return m.record
}

// save fails if another leader has written since the record was read.
func (r *reconciler) save(ctx context.Context, p path, next attachment.Record) error {
	r.record = next
	value, err := wiring.EncodeRecord(next)
	switch {
	case err != nil:
		return err
	case p.upstream == nil:
		return errors.New("recording the attachment: its Service could not be read")
	case value == r.stored:
		return nil
	}
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q,"annotations":{%q:%q}}}`, p.upstream.ResourceVersion, wiring.RecordKey, value)
	if _, err := r.kube.CoreV1().Services(r.servingNamespace).Patch(ctx, wiring.Upstream, types.MergePatchType, patch,
		metav1.PatchOptions{FieldManager: wiring.FieldManager}); err != nil {
		return fmt.Errorf("recording the attachment: %w", err)
	}
	r.stored = value
	return nil
}
