package admission

import (
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// workload is the few fields of a Revision, or of a template for one, that are
// read here. So an object of any version of Serving decodes.
type workload struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		ContainerConcurrency int64     `json:"containerConcurrency"`
		Template             *workload `json:"template"`
	} `json:"spec"`
}

// revision returns the Revision that w is, or makes.
func (w *workload) revision(kind string) *workload {
	switch {
	case kind == "Revision":
		return w
	case w.Spec.Template == nil:
		return &workload{}
	}
	return w.Spec.Template
}

func (w *workload) review(c annotation.Cluster) []annotation.Problem {
	return annotation.Review(w.Metadata.Annotations, w.Spec.ContainerConcurrency, c)
}

func (w *workload) class(c annotation.Cluster) string {
	return annotation.ClassOf(w.Metadata.Annotations, c)
}

// checkAnnotations refuses only a bad value that this request brings to an
// object of our class. Everything else that is wrong is a warning.
func checkAnnotations(req *admissionv1.AdmissionRequest, c annotation.Cluster) (verdict, error) {
	object, oldObject, err := objectsOf[workload](req)
	if err != nil {
		return verdict{}, err
	}
	if isCopy(req, &object.Metadata) {
		return verdict{}, nil
	}

	now, before := object.revision(req.Kind.Kind), oldObject.revision(req.Kind.Kind)
	wasOurs := req.Operation == admissionv1.Update && before.class(c) == annotation.Class
	var stored []annotation.Problem
	if wasOurs {
		stored = before.review(c)
	}
	var v verdict
	for _, p := range now.review(c) {
		if p.Kind == annotation.BadValue && now.class(c) == annotation.Class && !slices.Contains(stored, p) {
			v.refusals = append(v.refusals, p.Message)
		} else {
			v.warnings = append(v.warnings, p.Message)
		}
	}

	// The PodAutoscaler keeps the empty metric that Serving gave our class.
	_, hasMetric := now.Metadata.Annotations[autoscaling.MetricAnnotationKey]
	if req.Kind.Kind == "Revision" && wasOurs && now.class(c) == autoscaling.KPA && !hasMetric {
		v.warnings = append(v.warnings, fmt.Sprintf("the KPA cannot take this Revision over until you also set %s: %q",
			autoscaling.MetricAnnotationKey, autoscaling.Concurrency))
	}
	return v, nil
}

// isCopy reports whether the request is Serving passing on a template that is
// already stored. Refusing it would strand a rollout where nobody sees why.
func isCopy(req *admissionv1.AdmissionRequest, object *metav1.ObjectMeta) bool {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner == nil || !strings.HasPrefix(owner.APIVersion, serving.GroupName+"/") {
		return false
	}
	return req.Kind.Kind == "Configuration" || req.Kind.Kind == "Revision" && req.Operation == admissionv1.Create
}
