package rig

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Events lists the events on the objects of this name in the test's namespace.
func (r *Rig) Events(name string) []corev1.Event {
	r.T.Helper()
	events, err := r.Kube.CoreV1().Events(r.Namespace).List(r.Ctx, metav1.ListOptions{FieldSelector: "involvedObject.name=" + name})
	r.Must(err)
	return events.Items
}

// WaitEvent waits for an event with this reason on an object of this name.
func (r *Rig) WaitEvent(name, reason string) corev1.Event {
	r.T.Helper()
	var found corev1.Event
	r.Eventually(fmt.Sprintf("event %s on %s", reason, name), func() error {
		var reasons []string
		for _, found = range r.Events(name) {
			if found.Reason == reason {
				return nil
			}
			reasons = append(reasons, found.Reason)
		}
		return fmt.Errorf("it has %v", reasons)
	})
	return found
}
