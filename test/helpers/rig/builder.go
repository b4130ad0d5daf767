package rig

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
)

// Builder describes a Service that does not exist yet.
type Builder struct {
	rig     *Rig
	service *servingv1.Service
}

// Service begins a Service that runs the test image, with class headroom and the shortest window, 6s.
// Its queue-proxy requests a fifth of the usual CPU, so that the pods of all tests fit on two cores.
func (r *Rig) Service(name string) *Builder {
	service := &servingv1.Service{
		TypeMeta:   metav1.TypeMeta{APIVersion: servingv1.SchemeGroupVersion.String(), Kind: "Service"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: r.Namespace},
	}
	service.Spec.Template.Spec.Containers = []corev1.Container{{Image: r.Image}}
	return (&Builder{rig: r, service: service}).Set("class", "headroom", "window", "6s", serving.QueueSidecarCPUResourceRequestAnnotationKey, "5m")
}

// Set takes pairs of key and value for the template's annotations. A key with no slash is under
// autoscaling.knative.dev/. A key that ends in "-" is removed, as in kubectl, and its value is ignored.
func (b *Builder) Set(pairs ...string) *Builder {
	b.rig.T.Helper()
	b.rig.annotate(&b.service.Spec.Template.ObjectMeta, pairs)
	return b
}

// KPA leaves the Service to Serving's own autoscaler.
func (b *Builder) KPA() *Builder { return b.Set("class", autoscaling.KPA) }

// Concurrency sets containerConcurrency.
func (b *Builder) Concurrency(n int64) *Builder {
	b.service.Spec.Template.Spec.ContainerConcurrency = &n
	return b
}

// Env sets a variable of the app, such as START_DELAY.
func (b *Builder) Env(name, value string) *Builder {
	app := b.service.Spec.Template.Spec.GetContainer()
	app.Env = append(app.Env, corev1.EnvVar{Name: name, Value: value})
	return b
}

// CPU sets the app's CPU request and limit. An empty one is left out.
func (b *Builder) CPU(request, limit string) *Builder {
	list := func(quantity string) corev1.ResourceList {
		if quantity == "" {
			return nil
		}
		return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(quantity)}
	}
	b.service.Spec.Template.Spec.GetContainer().Resources = corev1.ResourceRequirements{Requests: list(request), Limits: list(limit)}
	return b
}

// With makes any other change.
func (b *Builder) With(change func(*servingv1.Service)) *Builder {
	change(b.service)
	return b
}

// Object returns the Service without creating it.
func (b *Builder) Object() *servingv1.Service { return b.service.DeepCopy() }

// Submit creates the Service and waits only for its Revision to exist.
func (b *Builder) Submit() *Service {
	r := b.rig
	r.T.Helper()
	r.allowInitialScale(b.service)
	_, err := r.Serving.ServingV1().Services(r.Namespace).Create(r.Ctx, b.service, metav1.CreateOptions{})
	r.Must(err)
	s := &Service{rig: r, Name: b.service.Name}
	s.awaitRevision()
	return s
}

// Create creates the Service and waits until it is Ready.
func (b *Builder) Create() *Service {
	b.rig.T.Helper()
	s := b.Submit()
	s.WaitReady()
	return s
}

// CreateAwake is Create for a test that needs the first pod, which on a busy machine may have
// gone before the Route is ready. It keeps that pod until it has served a request, and so for a window more.
func (b *Builder) CreateAwake() *Service {
	b.rig.T.Helper()
	s := b.Submit()
	s.Revision.Annotate("min-scale", "1")
	s.WaitReady()
	s.Get("sleep=2s") // Long enough to be reported before it ends.
	s.Revision.Annotate("min-scale-", "")
	return s
}

func (r *Rig) annotate(object *metav1.ObjectMeta, pairs []string) {
	r.T.Helper()
	if len(pairs)%2 != 0 {
		r.T.Fatalf("annotations %q are not pairs of key and value", pairs)
	}
	for ; len(pairs) > 0; pairs = pairs[2:] {
		key, remove := strings.CutSuffix(pairs[0], "-")
		if !strings.Contains(key, "/") {
			key = autoscaling.GroupName + "/" + key
		}
		if remove {
			delete(object.Annotations, key)
		} else {
			metav1.SetMetaDataAnnotation(object, key, pairs[1])
		}
	}
}
