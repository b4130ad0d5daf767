package wiring

import (
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
)

// FieldManager is the name under which Headroom writes in Serving's namespace.
const FieldManager = "headroom"

// Attached says whether Serving's autoscaler Service leads to the relay.
func Attached(service *corev1.Service) bool {
	return service.Spec.Selector[AppLabel] == Relay
}

// SelectorFor is the Service's selector with app in it. Any other key stays.
func SelectorFor(service *corev1.Service, app string) map[string]string {
	selector := map[string]string{}
	maps.Copy(selector, service.Spec.Selector)
	selector[AppLabel] = app
	return selector
}

// SelectorPatch is the merge patch that makes Serving's autoscaler Service lead
// to the pods of app, which is Relay or Autoscaler. It fails if the Service has
// changed since it was read.
//
// Only the value of a key that Serving's manifest has is changed. Applying that
// manifest therefore gives back Serving's own selector, never one that matches nothing.
func SelectorPatch(service *corev1.Service, app string) []byte {
	return fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"spec":{"selector":{%q:%q}}}`, service.ResourceVersion, AppLabel, app)
}
