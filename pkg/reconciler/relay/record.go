package relay

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-autoscaler/headroom/pkg/internal/attach"
)

const (
	// attachmentKey holds an attachment on our own Service, where no upgrade of
	// Serving and no GitOps tool will remove it.
	attachmentKey     = "scaling.headroom.dev/attachment"
	attachmentVersion = 1
)

// attachment is how far the present attachment has come.
type attachment struct {
	Version int `json:"version"`
	// Since is when the selector was first seen to lead to the relay; zero while
	// it does not. It also identifies the attachment.
	Since time.Time `json:"since,omitzero"`
	// Moved is whether the activators' open sockets have been dealt with.
	Moved bool `json:"moved,omitempty"`
	// Stranded is when the activators were found unable to reach the relay.
	Stranded time.Time `json:"stranded,omitzero"`

	// resourceVersion is that of the Service that this was read from.
	resourceVersion string
}

// readAttachment takes a record that it cannot read for none. That is safe: the
// stock autoscaler is restarted only if an activator is seen to need it.
func readAttachment(stock *corev1.Service) attachment {
	var a attachment
	if json.Unmarshal([]byte(stock.Annotations[attachmentKey]), &a) != nil || a.Version != attachmentVersion {
		a = attachment{}
	}
	a.resourceVersion = stock.ResourceVersion
	return a
}

// save fails if another leader has written since a was read.
func (r *reconciler) save(ctx context.Context, a attachment) error {
	a.Version = attachmentVersion
	value, err := json.Marshal(a)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q,"annotations":{%q:%q}}}`, a.resourceVersion, attachmentKey, value)
	if _, err := r.kube.CoreV1().Services(r.servingNamespace).Patch(ctx, attach.Stock, types.MergePatchType, patch,
		metav1.PatchOptions{FieldManager: attach.FieldManager}); err != nil {
		return fmt.Errorf("recording the attachment: %w", err)
	}
	return nil
}
