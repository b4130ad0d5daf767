package autoscaler

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"knative.dev/pkg/apis"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/platform"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/version"
)

const (
	conditionClusterSupported apis.ConditionType = "ClusterSupported"
	// maxCause bounds what a webhook can put into a condition, in characters.
	maxCause = 1000
)

// refused tells an API server that turns a request down from one that is away or
// overloaded. A webhook that cannot be reached gives an internal error.
func refused(err error) bool {
	var answer apierrors.APIStatus
	if !errors.As(err, &answer) {
		return false
	}
	code := answer.Status().Code
	return code != http.StatusTooManyRequests && code <= http.StatusInternalServerError
}

// markFailures sets the conditions that most PodAutoscalers never need. Each appears with its first failure.
func markFailures(ctx context.Context, pa *v1alpha1.PodAutoscaler, out *outcome) {
	markRare := func(t apis.ConditionType, e explanation) {
		if !e.ok || pa.Status.GetCondition(t) != nil {
			mark(ctx, pa, t, e)
		}
	}
	markRare(explain.WritesCondition, explainWrites(out))
	markRare(conditionClusterSupported, explainCluster(out.resolved.Boost, out.lacks))
	markRare(explain.SpreadCondition, out.spread)
}

func explainWrites(out *outcome) explanation {
	failure := func(refused bool, what, cause string) explanation {
		e := explanation{warn: true, reason: explain.WriteFailing, message: fmt.Sprintf("%s: %.*s", what, maxCause, cause)}
		if refused {
			e.reason = explain.WriteRefused
		}
		return e
	}
	switch u := out.Unwritten; {
	case u.Cause != "" && u.Replicas != out.Replicas:
		return failure(u.Refused, fmt.Sprintf("%s%s, and should have %d", explain.StuckPrefix, display.Count(u.Replicas, "pod"), out.Replicas), u.Cause)
	case u.Cause != "":
		return failure(u.Refused, "Headroom cannot store its scaling history on the Deployment", u.Cause)
	case refused(out.sksErr):
		return failure(true, "The ServerlessService cannot be written", out.sksErr.Error())
	}
	return explanation{ok: true}
}

// explainCluster tells of every lack that bears on a Revision. The reason is that of the gravest.
func explainCluster(boost annotation.Boost, lacks platform.Lacks) explanation {
	var reasons, sentences []string
	add := func(reason, sentence string) {
		reasons, sentences = append(reasons, reason), append(sentences, sentence)
	}
	if lacks.OldServing != "" {
		add("ServingTooOld", version.ServingNeeded(lacks.OldServing)+". An edit of this Revision's annotations would replace its pods, and have no effect.")
	}
	if missing := lacks.Resources(); len(missing) > 0 {
		add("ResourceMissing", "The cluster does not define "+strings.Join(missing, ", ")+", and scaling goes on without them. Apply Headroom's manifests again.")
	}
	if lacks.Resize && boost.IsSet() {
		add("KubernetesTooOld", "Pods start without their CPU boost, which needs the in-place resize of Kubernetes 1.33 or later.")
	}
	if len(reasons) == 0 {
		return explanation{ok: true}
	}
	return explanation{warn: true, reason: reasons[0], message: strings.Join(sentences, " ")}
}
