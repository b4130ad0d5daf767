package wiring

import (
	"fmt"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/relay/attachment"
)

// SelectorWebhook names the webhook that keeps the selector on the relay, and its configuration.
const SelectorWebhook = "selector.webhook.scaling.headroom.dev"

// Adviser words the attachment's states, for the controller's condition and events and for doctor.
//
// No fix restarts the stock autoscaler, or switches to a path that is in doubt: either can cut
// every activator off. Replacing the activators is safe, as the rollout stops at new ones that cannot connect.
type Adviser struct {
	ServingNamespace, SystemNamespace string
}

// Advise says what a Record means and, unless it only takes time, what to do about it.
func (a Adviser) Advise(r attachment.Record) (finding, fix string) {
	switch r.State {
	case attachment.Attached:
		return "The activators report through the relay.", ""
	case attachment.Moving:
		return "Serving's autoscaler Service leads to the relay, and the activators' connections have yet to follow.", ""
	case attachment.Checking:
		return "The activators could not connect, so the relay is detached for up to a minute, to see whether that helps.", ""
	case attachment.NoRelay:
		return "No relay is ready, so Serving's autoscaler Service leads to the stock autoscaler.",
			"A relay turns ready once it has reached the stock autoscaler. See why none has: " + a.Describe()
	case attachment.Unreachable:
		return "A ready relay does not answer the controller, so Serving's autoscaler Service leads to the stock autoscaler.", a.rules()
	case attachment.Isolated:
		return "The relays have lost their way to the stock autoscaler, so Serving's autoscaler Service leads to it directly.",
			fmt.Sprintf("In your mesh's and your network's policies, allow the pods %s=%s to reach DNS, and the Service %s/%s on port %d.",
				AppLabel, Relay, a.ServingNamespace, Upstream, ReportPort)
	case attachment.FeedBlocked:
		return "Serving's autoscaler Service leads to the relay, but no relay answers the controller.", a.rules()
	case attachment.Blocked:
		return "The activators could not reach the relay, and recovered once it was detached.",
			a.rules() + " Then end the wait for the next try: " + a.kubectl("annotate service %s %s-", Upstream, RecordKey)
	case attachment.Deferred:
		return "An activator is still connected to the stock autoscaler, which is not restarted again before " + r.NextRestart().UTC().Format(time.RFC3339) + ".",
			"To move its connection sooner: " + a.ReplaceActivators()
	case attachment.Stranded:
		return "The reports cannot pass through the relay, and with " + ManageSelectorEnv + "=false Headroom does not detach it. Every Knative service is at risk.",
			a.SendBack() + " and make the same change where the selector is declared."
	case attachment.Manual:
		return "The relay is ready and answers, and with " + ManageSelectorEnv + "=false the selector is left to you.",
			a.declare()
	case attachment.Contested:
		return "Something keeps reverting the selector of Serving's autoscaler Service, so Headroom sets it once a minute and restarts nothing.",
			fmt.Sprintf("Let the API server reach the webhook %s, which keeps the selector. Or set %s=false on the controller. %s",
				SelectorWebhook, ManageSelectorEnv, a.declare())
	case attachment.Foreign:
		return "Serving's autoscaler Service leads neither to the stock autoscaler nor to the relay, so Headroom leaves it alone and gets no activator's reports.",
			"Find out what changed its selector: " + a.kubectl("get service %s -o yaml --show-managed-fields", Autoscaler)
	}
	return "The controller has not said where the attachment stands.", "Read the events: " + a.Describe()
}

// SendBack is the fix for activators that depend on a relay which is of no use.
func (a Adviser) SendBack() string {
	return "Bypass the relay now: " + a.kubectl(`patch service %s -p '{"spec":{"selector":{%q:%q}}}'`, Autoscaler, AppLabel, Autoscaler)
}

// ReplaceActivators is the command that moves their sockets to wherever the Service leads.
func (a Adviser) ReplaceActivators() string {
	return a.kubectl("rollout restart deployment/%s", Activator)
}

// Describe is the command that shows the relay's and the Service's events.
func (a Adviser) Describe() string {
	return a.kubectl("describe deployment/%s service/%s", Relay, Autoscaler)
}

func (a Adviser) rules() string {
	return fmt.Sprintf("In your mesh's authorization policies and your network policies, allow the pods %[1]s=%[2]s in %[3]s to be reached on port %[4]d "+
		"by the activators, and on port %[5]d by headroom-controller in %[6]s.", AppLabel, Relay, a.ServingNamespace, ReportPort, FeedPort, a.SystemNamespace)
}

func (a Adviser) declare() string {
	return fmt.Sprintf("Make sure that no policy keeps the activators from the pods %[2]s=%[3]s on port %[4]d, and then set the selector of the Service %[1]s "+
		"where it is declared. In a KnativeServing: spec: {services: [{name: %[1]s, selector: {%[2]s: %[3]s}}]}", Autoscaler, AppLabel, Relay, ReportPort)
}

func (a Adviser) kubectl(format string, args ...any) string {
	return "kubectl -n " + a.ServingNamespace + " " + fmt.Sprintf(format, args...)
}
