// Package explain puts a decision into plain words, and defines the answer
// that carries them from the controller to the command line.
//
// The controller words each step, so that an older command line can show a
// newer rule. Times are left to the reader, who has a time zone.
package explain

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/usage"
)

// Version changes only when an old reader would misread an Answer. Adding a
// field does not change it.
const Version = 1

// The phases of a ScaleInquiry.
const (
	Answered = "Answered"
	Refused  = "Refused"
)

// Answer is the reply to a ScaleInquiry, and the output of `-o json`.
type Answer struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	// Controller is absent from an Answer that was made from stored status alone.
	Controller *Controller `json:"controller,omitempty"`
	Revisions  []Revision  `json:"revisions"`
	// Usage takes the place of Revisions, if it was asked for.
	Usage *usage.Report `json:"usage,omitempty"`
}

// Observing reports whether the controller that answered only observes.
func (a *Answer) Observing() bool { return a.Controller != nil && a.Controller.Observing }

// Controller is the process that answered.
type Controller struct {
	Version string `json:"version"`
	Pod     string `json:"pod"`
	// Activators are ready. Unheard ones, ready or not, may hold requests, and their reports do not arrive.
	Activators int `json:"activators"`
	Unheard    int `json:"unheard"`
	// Observing is set on one that only shadows. It hears no activator, and reads the pods alone.
	Observing bool `json:"observing,omitempty"`
}

// Mode is Headroom's part in scaling a Revision.
type Mode string

const (
	// Live is a Revision that Headroom scales.
	Live Mode = "live"
	// Shadow is one that another class scales, while Headroom decides alongside.
	Shadow Mode = "shadow"
	// Other is one that Headroom leaves alone.
	Other Mode = "other"
)

// Revision is all that is said of one Revision.
type Revision struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Service   string `json:"service,omitempty"`
	Class     string `json:"class"`
	Mode      Mode   `json:"mode"`
	// Unrouted is set when no Route leads to it.
	Unrouted bool `json:"unrouted,omitempty"`
	// TrafficPercent is absent where it has no Service, or that is not known.
	TrafficPercent *int64 `json:"trafficPercent,omitempty"`
	Pods           Pods   `json:"pods"`
	// Rule decided the count, or in Shadow mode, Decision.Desired.
	Rule     string    `json:"rule,omitempty"`
	Decision *Decision `json:"decision,omitempty"`
	// Defaults are the settings in force that it does not have of its own, nearest first.
	Defaults []Default `json:"defaults,omitempty"`
	Problems []Problem `json:"problems,omitempty"`
	Scrape   *Scrape   `json:"scrape,omitempty"`
	Changes  []Change  `json:"changes,omitempty"`
	// ChangesFrom is set when changes before that time may be missing.
	ChangesFrom *time.Time `json:"changesFrom,omitempty"`
}

// Resting reports whether the Revision is unrouted and has no pod.
func (r *Revision) Resting() bool { return r.Unrouted && r.Pods == Pods{} }

// Pods counts a Revision's real pods.
type Pods struct {
	// Requested is the count that its Deployment asks for.
	Requested   int32 `json:"requested"`
	Ready       int32 `json:"ready"`
	Unready     int32 `json:"unready"`
	Pending     int32 `json:"pending"`
	Terminating int32 `json:"terminating"`
	Boosted     int32 `json:"boosted"`
	// Blocked says why pods that were asked for do not come.
	Blocked string `json:"blocked,omitempty"`
}

// Decision is Headroom's latest for a Revision.
type Decision struct {
	// Metric is the unit of Load.
	Metric string  `json:"metric"`
	Load   float64 `json:"load"`
	// PodCapacity is the requests a second that a pod was found to manage. It is absent unless pods slow as they fill.
	PodCapacity float64 `json:"podCapacity,omitempty"`
	// Demand is the pods that the load needs, after the range and any extra measures.
	Demand  int32 `json:"demand"`
	Desired int32 `json:"desired"`
	// By names the override or budget behind the Revision's Rule.
	By    string `json:"by,omitempty"`
	Floor int32  `json:"floor"`
	// Ceiling is absent where there is none.
	Ceiling        *int32  `json:"ceiling,omitempty"`
	DataAgeSeconds float64 `json:"dataAgeSeconds"`
	// Missing says which data is missing, if any is.
	Missing string `json:"missing,omitempty"`
	// Measures is absent without extra-metrics.
	Measures []Measure `json:"measures,omitempty"`
	Steps    []Step    `json:"steps,omitempty"`
	// Rollout is absent unless traffic is moving to or from the Revision.
	Rollout *Rollout `json:"rollout,omitempty"`
	// Prewarm is absent unless the Revision is pre-warmed.
	Prewarm *Prewarm `json:"prewarm,omitempty"`
}

// Step is one rule's part in a Decision.
type Step struct {
	Rule string `json:"rule"`
	// Pods is the count after it.
	Pods int32  `json:"pods"`
	Text string `json:"text"`
	// Until is when a delay next lets go.
	Until *time.Time `json:"until,omitempty"`
	// Decides is set on the one step that decided the count.
	Decides bool `json:"decides,omitempty"`
}

// Default is a setting that a Revision inherits.
type Default struct {
	// Key is the annotation's, without its prefix.
	Key   string `json:"key"`
	Value string `json:"value"`
	// Source is "namespace", "cluster", or "trial" for what a shadow tries unasked.
	Source string `json:"source"`
}

// Problem is something that the Revision's owner should look at.
type Problem struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Scrape is the outcome of one try at reading the ready pods.
type Scrape struct {
	Asked    int32 `json:"asked"`
	Answered int32 `json:"answered"`
}

// Change is a change of count.
type Change struct {
	Time time.Time `json:"time"`
	From int32     `json:"from"`
	To   int32     `json:"to"`
	Rule string    `json:"rule"`
	By   string    `json:"by,omitempty"`
	// Load is absent from a Change that was read from an event.
	Load *float64 `json:"load,omitempty"`
}
