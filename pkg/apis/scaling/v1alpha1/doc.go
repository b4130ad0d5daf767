// Package v1alpha1 holds the custom resources of scaling.headroom.dev.
//
// Whatever the schema admits must decode, because one object that does not
// stops an informer for the whole cluster. So times, durations and amounts are
// text here, and are parsed one object at a time.
//
// +kubebuilder:object:generate=true
// +groupName=scaling.headroom.dev
package v1alpha1
