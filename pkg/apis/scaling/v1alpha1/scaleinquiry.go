package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// ScaleInquiry asks the controller, once, for the live decisions on the
// Revisions of its namespace. The controller deletes it soon after it has answered.
//
// +genclient
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Service",type=string,JSONPath=".spec.service"
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=".status.phase"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type ScaleInquiry struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec ScaleInquirySpec `json:"spec"`
	// +optional
	Status ScaleInquiryStatus `json:"status,omitzero"`
}

// ScaleInquirySpec is the question.
type ScaleInquirySpec struct {
	// Service is the name of a Service, a Configuration or a Revision. With
	// none, the answer covers the namespace and leaves out the steps and changes.
	// +kubebuilder:validation:MaxLength=253
	Service string `json:"service,omitempty"`
	// SinceSeconds asks for the changes of count in this many seconds before now.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=604800
	SinceSeconds int32 `json:"sinceSeconds,omitempty"`
	// Scrape asks the controller to try reading each Revision's pods.
	Scrape bool `json:"scrape,omitempty"`
	// Usage asks for waits and pod time instead, over sinceSeconds.
	Usage bool `json:"usage,omitempty"`
	// UntilSeconds ends the usage this many seconds before now.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=604800
	UntilSeconds int32 `json:"untilSeconds,omitempty"`
	// StepSeconds asks for the usage over time too, in steps of this length.
	// +kubebuilder:validation:Minimum=60
	// +kubebuilder:validation:Maximum=604800
	StepSeconds int32 `json:"stepSeconds,omitempty"`
	// Compare asks for each Service's usage under Headroom beside that under another autoscaler.
	Compare bool `json:"compare,omitempty"`
	// After is the status.continue of the inquiry that this one follows.
	// +kubebuilder:validation:MaxLength=253
	After string `json:"after,omitempty"`
}

// ScaleInquiryStatus is the reply.
type ScaleInquiryStatus struct {
	// Phase is Answered or Refused, and absent before then.
	Phase string `json:"phase,omitempty"`
	// Message says why it was refused.
	Message string `json:"message,omitempty"`
	// Answer has the form that `kn-headroom explain -o json` prints.
	// +kubebuilder:pruning:PreserveUnknownFields
	Answer *runtime.RawExtension `json:"answer,omitempty"`
	// Continue is set when more Revisions follow than one answer holds.
	Continue string `json:"continue,omitempty"`
}

// ScaleInquiryList is a list of ScaleInquiries.
//
// +kubebuilder:object:root=true
type ScaleInquiryList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ScaleInquiry `json:"items"`
}
