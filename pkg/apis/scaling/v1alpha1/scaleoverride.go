package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ScaleOverride changes how Knative Services scale, for a time or until it is
// deleted, without making a new Revision.
//
// +genclient
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=headroom
// +kubebuilder:printcolumn:name="Target",type=string,JSONPath=".status.target"
// +kubebuilder:printcolumn:name="Min",type=integer,JSONPath=".spec.minScale"
// +kubebuilder:printcolumn:name="Max",type=integer,JSONPath=".spec.maxScale"
// +kubebuilder:printcolumn:name="Buffer",type=string,JSONPath=".spec.scaleBuffer",priority=1
// +kubebuilder:printcolumn:name="Action",type=string,JSONPath=".spec.action"
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=".status.phase"
// +kubebuilder:printcolumn:name="Until",type=string,JSONPath=".status.until"
// +kubebuilder:printcolumn:name="Next",type=string,JSONPath=".status.nextOpening"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="Conflict",type=string,JSONPath=".status.conditions[?(@.type=='Conflict')].status"
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=".spec.reason",priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type ScaleOverride struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ScaleOverrideSpec `json:"spec"`
	// +optional
	Status ScaleOverrideStatus `json:"status,omitzero"`
}

// ScaleOverrideSpec is what to change, where and when.
//
// +kubebuilder:validation:XValidation:rule="has(self.minScale) || has(self.maxScale) || has(self.scaleBuffer) || has(self.action)",message="set at least one of minScale, maxScale, scaleBuffer and action"
// +kubebuilder:validation:XValidation:rule="!has(self.minScale) || !has(self.maxScale) || self.maxScale == 0 || self.minScale <= self.maxScale",message="minScale must not be above maxScale"
type ScaleOverrideSpec struct {
	Target Target `json:"target"`

	// MinScale is a floor, in place of the template's min-scale; see replace. On a
	// Service it is divided over the Revisions by their share of traffic.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	MinScale *int32 `json:"minScale,omitempty"`

	// MaxScale is a ceiling, in place of the template's max-scale, and is divided likewise.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	// +kubebuilder:validation:XValidation:rule="self != 0",message="maxScale must be 1 or more; for no pods, use action: Stop"
	MaxScale *int32 `json:"maxScale,omitempty"`

	// ScaleBuffer is spare pods, in place of each Revision's scale-buffer: 2, "20%" or "2, 20%".
	ScaleBuffer *Amount `json:"scaleBuffer,omitempty"`

	// Replace lets an override with a selector loosen what a Service sets for itself.
	// Without it, a higher min-scale, a lower max-scale and a larger scale-buffer
	// stay. An override that names a Service or a Revision always replaces them.
	Replace bool `json:"replace,omitempty"`

	// Action is Freeze, to hold the count, or Stop, to go to zero and stay there.
	// +kubebuilder:validation:Enum=Freeze;Stop
	Action string `json:"action,omitempty"`

	// Window is when the override applies. With none, it applies until it is deleted.
	Window *Window `json:"window,omitempty"`

	// Reason is a note for whoever finds the override.
	// +kubebuilder:validation:MaxLength=1024
	Reason string `json:"reason,omitempty"`
}

// Target is what an override applies to, in its own namespace.
//
// +kubebuilder:validation:XValidation:rule="[has(self.service), has(self.revision), has(self.selector)].exists_one(set, set)",message="set exactly one of service, revision and selector"
type Target struct {
	// Service names a Knative Service.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Service string `json:"service,omitempty"`

	// Revision names one Revision.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Revision string `json:"revision,omitempty"`

	// Selector picks Knative Services by label. Each gets the whole override.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}

// Window is a time that comes once, or again and again.
//
// +kubebuilder:validation:XValidation:rule="has(self.cron) != has(self.start)",message="set exactly one of cron and start"
// +kubebuilder:validation:XValidation:rule="!has(self.cron) || has(self.duration)",message="a cron window needs a duration, such as 8h"
type Window struct {
	// Cron is when the window opens: minute, hour, day of month, month and day of week.
	// The day of month may be L, the last one.
	// +kubebuilder:validation:MaxLength=256
	Cron string `json:"cron,omitempty"`

	// Except is the dates, in timeZone, on which a cron window does not open:
	// single ones such as 2027-12-24, or ranges such as 2027-12-31..2028-01-02.
	// +kubebuilder:validation:MaxItems=400
	// +kubebuilder:validation:items:MaxLength=64
	// +listType=atomic
	Except []string `json:"except,omitempty"`

	// Start is when the window opens, once, in RFC 3339.
	// +kubebuilder:validation:MaxLength=64
	Start string `json:"start,omitempty"`

	// TimeZone is the IANA zone of cron, and of a start with no offset. The default is UTC.
	// +kubebuilder:validation:MaxLength=64
	TimeZone string `json:"timeZone,omitempty"`

	// Duration is the elapsed time for which the window stays open, such as
	// 15h40m. A start with none stays open.
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^[^-]*[1-9]')",message="duration must be above zero, such as 1h30m"
	Duration string `json:"duration,omitempty"`

	// Lead is how early minScale applies, so that its pods are ready when the
	// window opens. The default comes from the measured pod start time.
	// +kubebuilder:validation:MaxLength=32
	Lead string `json:"lead,omitempty"`
}

// ScaleOverrideStatus is what an override is doing.
type ScaleOverrideStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Phase is Scheduled, Preparing (the floor has opened early), Active, Expired or Invalid.
	Phase string `json:"phase,omitempty"`
	// Target is spec.target on one line.
	Target string `json:"target,omitempty"`
	// Until is when the open window closes.
	Until *metav1.Time `json:"until,omitempty"`
	// NextOpening is when the window next opens.
	NextOpening *metav1.Time `json:"nextOpening,omitempty"`
	// Lead is how early the floor opens: the longest, over the Services targeted.
	Lead string `json:"lead,omitempty"`

	// RevisionCount is how many Revisions are affected now.
	RevisionCount int32 `json:"revisionCount,omitempty"`
	// Revisions is the first 100 of them.
	// +listType=map
	// +listMapKey=name
	Revisions []AffectedRevision `json:"revisions,omitempty"`

	// Conditions are Ready, Conflict and, for a floor, PodsReady.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// AffectedRevision is the bounds in force on a Revision, after every override.
type AffectedRevision struct {
	Name     string `json:"name"`
	MinScale int32  `json:"minScale"`
	// MaxScale is absent where there is no ceiling, and 0 under Stop.
	MaxScale *int32 `json:"maxScale,omitempty"`
}

// ScaleOverrideList is a list of ScaleOverrides.
//
// +kubebuilder:object:root=true
type ScaleOverrideList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ScaleOverride `json:"items"`
}
