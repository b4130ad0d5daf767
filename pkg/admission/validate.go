package admission

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/webhook"
	"knative.dev/serving/pkg/apis/serving"
	asconfig "knative.dev/serving/pkg/autoscaler/config"
	"knative.dev/serving/pkg/autoscaler/config/autoscalerconfig"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

// verdict is what a check found. Any refusal refuses the request.
type verdict struct{ refusals, warnings []string }

// check judges one request. An error means that it could not.
type check func(*admissionv1.AdmissionRequest, annotation.Cluster) (verdict, error)

// checks has a line for each kind that is validated.
var checks = map[schema.GroupKind]check{
	{Group: serving.GroupName, Kind: "Service"}:       checkAnnotations,
	{Group: serving.GroupName, Kind: "Configuration"}: checkAnnotations,
	{Group: serving.GroupName, Kind: "Revision"}:      checkAnnotations,

	{Kind: "Namespace"}: checkDefaults(func(n *corev1.Namespace) map[string]string { return annotation.NamespaceDefaults(n.Annotations) }),
	{Kind: "ConfigMap"}: checkDefaults(func(c *corev1.ConfigMap) map[string]string { return annotation.ClusterDefaults(c.Data) }),

	{Group: v1alpha1.SchemeGroupVersion.Group, Kind: "ScaleOverride"}: reviewed(override.Review),
	{Group: v1alpha1.SchemeGroupVersion.Group, Kind: "ScaleBudget"}:   reviewed(override.ReviewBudget),
}

// NewValidator returns the webhook that refuses bad settings.
func (s *Shared) NewValidator(ctx context.Context, _ configmap.Watcher) *controller.Impl {
	v := validator{
		autoscaler: watchServing(ctx, asconfig.ConfigName, annotation.DefaultCluster().Autoscaler, asconfig.NewConfigFromMap),
		defaults:   s.defaults(ctx).Of,
	}
	r := &registration{name: "validation.webhook.scaling.headroom.dev", path: "/validate", admit: v.admit}
	r.trust = trusting(kubeclient.Get(ctx).AdmissionregistrationV1().ValidatingWebhookConfigurations(), r.name, validatingWebhooks)
	return r.start(ctx, named(ctx, "", r.name).Admissionregistration().V1().ValidatingWebhookConfigurations().Informer())
}

type validator struct {
	autoscaler func() *autoscalerconfig.Config
	defaults   func(namespace string) annotation.Defaults
}

func (v validator) admit(ctx context.Context, req *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
	check := checks[schema.GroupKind{Group: req.Kind.Group, Kind: req.Kind.Kind}]
	if check == nil || req.SubResource != "" || req.Operation != admissionv1.Create && req.Operation != admissionv1.Update {
		return allow()
	}
	found, err := check(req, annotation.Cluster{Defaults: v.defaults(req.Namespace), Autoscaler: v.autoscaler()})
	if err != nil {
		logging.FromContext(ctx).Warnw("Admitting an object that cannot be read", "error", err)
		return allow("Headroom did not check this object: " + err.Error())
	}
	if len(found.refusals) == 0 {
		return allow(found.warnings...)
	}
	response := webhook.MakeErrorStatus("%s", strings.Join(found.refusals, "\n"))
	response.Warnings = found.warnings
	return response
}

// objectsOf decodes a request's object and, for an update, the one that it replaces.
func objectsOf[T any](req *admissionv1.AdmissionRequest) (object, oldObject T, err error) {
	if err = json.Unmarshal(req.Object.Raw, &object); err == nil && req.Operation == admissionv1.Update {
		err = json.Unmarshal(req.OldObject.Raw, &oldObject)
	}
	return object, oldObject, err
}

// reviewed checks a custom resource. An update that leaves the spec alone always passes.
func reviewed[T any](review func(*T, time.Time) (field.ErrorList, []string)) check {
	return func(req *admissionv1.AdmissionRequest, _ annotation.Cluster) (verdict, error) {
		if req.Operation == admissionv1.Update && sameSpec(req.OldObject.Raw, req.Object.Raw) {
			return verdict{}, nil
		}
		// Once stored, what does not decode would break every list of its kind.
		var resource T
		if err := json.Unmarshal(req.Object.Raw, &resource); err != nil {
			return verdict{refusals: []string{err.Error()}}, nil //nolint:nilerr // It is the verdict.
		}
		errs, warnings := review(&resource, time.Now())
		v := verdict{warnings: warnings}
		for _, err := range errs {
			v.refusals = append(v.refusals, err.Error())
		}
		return v, nil
	}
}

func sameSpec(before, after []byte) bool {
	var a, b struct {
		Spec any `json:"spec"`
	}
	return json.Unmarshal(before, &a) == nil && json.Unmarshal(after, &b) == nil && reflect.DeepEqual(a, b)
}
