package override

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
)

// heldRecord is a Revision's record of its original bounds, as this leader last
// wrote or found it. A tenant can edit the one on the Revision.
type heldRecord struct {
	uid  types.UID
	text string
}

func (r *reconciler) knownRecord(key types.NamespacedName, uid types.UID) string {
	stored, _ := r.records.Load(key)
	if held, _ := stored.(heldRecord); held.uid == uid {
		return held.text
	}
	return ""
}

func (r *reconciler) keepRecord(key types.NamespacedName, uid types.UID, text string) {
	if text == "" {
		r.records.Delete(key)
	} else {
		r.records.Store(key, heldRecord{uid, text})
	}
}

func (r *reconciler) reportLoss(revision *servingv1.Revision, loss string) {
	if loss != "" {
		r.recorder.Event(&corev1.ObjectReference{
			APIVersion: servingv1.SchemeGroupVersion.String(), Kind: "Revision", Namespace: revision.Namespace, Name: revision.Name, UID: revision.UID,
		}, corev1.EventTypeWarning, "OriginalsLost", loss)
	}
}
