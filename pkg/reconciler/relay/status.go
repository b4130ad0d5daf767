package relay

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/logging"

	"github.com/headroom-autoscaler/headroom/pkg/relay/attachment"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
)

// conditionType is that of the condition on our own Service. Its reason is the state.
const conditionType = "Attached"

// warnings has the reason of the event for each state that needs somebody's attention.
var warnings = map[attachment.State]string{
	attachment.Unreachable: "RelayUnreachable",
	attachment.FeedBlocked: "RelayUnreachable",
	attachment.Isolated:    "RelayIsolated",
	attachment.Blocked:     "RelayBlocked",
	attachment.Stranded:    "ActivatorsStranded",
	attachment.Deferred:    "RestartDeferred",
	attachment.Contested:   "SelectorContested",
	attachment.Foreign:     "SelectorUnknown",
}

func (s settings) advice(record attachment.Record) string {
	finding, fix := wiring.Adviser{ServingNamespace: s.servingNamespace, SystemNamespace: s.ownNamespace}.Advise(record)
	return strings.TrimSpace(finding + " " + fix)
}

func (r *reconciler) announceState(ctx context.Context, p path, record attachment.Record) {
	if reason, ok := warnings[record.State]; ok {
		r.announce(ctx, p, corev1.EventTypeWarning, reason, r.advice(record))
	} else {
		logging.FromContext(ctx).Infow("The attachment has a new state", "state", record.State)
	}
}

// announce logs a message and puts it on Serving's Service as an event.
func (r *reconciler) announce(ctx context.Context, p path, kind, reason, message string) {
	if logger := logging.FromContext(ctx); kind == corev1.EventTypeWarning {
		logger.Warn(message)
	} else {
		logger.Info(message)
	}
	r.events.Event(p.service, kind, reason, message)
}

// markCondition writes nothing if the condition is as it should be.
func (r *reconciler) markCondition(ctx context.Context, upstream *corev1.Service) error {
	if upstream == nil || r.record.State == "" {
		return nil
	}
	condition := metav1.Condition{Type: conditionType, Status: metav1.ConditionFalse, Reason: string(r.record.State), Message: r.advice(r.record)}
	if r.record.State == attachment.Attached {
		condition.Status = metav1.ConditionTrue
	}
	if !meta.SetStatusCondition(&upstream.Status.Conditions, condition) {
		return nil
	}
	conditions, err := json.Marshal(upstream.Status.Conditions)
	if err != nil {
		return err
	}
	if _, err := r.kube.CoreV1().Services(r.servingNamespace).Patch(ctx, wiring.Upstream, types.MergePatchType,
		fmt.Appendf(nil, `{"status":{"conditions":%s}}`, conditions), metav1.PatchOptions{FieldManager: wiring.FieldManager}, "status"); err != nil {
		return fmt.Errorf("setting the condition %s: %w", conditionType, err)
	}
	return nil
}
