// Package attach knows what Headroom adds to and changes in Serving's
// namespace to hear the activators, and how to take it away again.
package attach

import (
	"cmp"
	"os"
)

const (
	// AppLabel tells the pods in Serving's namespace apart.
	AppLabel = "app"

	// Autoscaler is Serving's name for the stock autoscaler's Deployment, for
	// the Service that activators dial, and for their AppLabel.
	Autoscaler = "autoscaler"
	// Activator is the activators' AppLabel.
	Activator = "activator"

	// Relay names the relay's Deployment, PodDisruptionBudget and
	// NetworkPolicy, and is its pods' AppLabel.
	Relay = "headroom-relay"
	// Stock names the Service through which the relay reaches the stock
	// autoscaler, and the NetworkPolicy that lets it.
	Stock = "headroom-stock-autoscaler"

	// RestartKey is on the stock autoscaler's pod template once Headroom has restarted it.
	// It names the attachment that did, so writing the same name again restarts nothing.
	RestartKey = "scaling.headroom.dev/restarted-for-attachment"
	// ManageSelectorEnv is false on a controller that leaves the selector to the user.
	ManageSelectorEnv = "RELAY_MANAGE_SELECTOR"

	// FeedPort is where controllers subscribe to a relay pod.
	FeedPort = 8081

	// PodSelector selects the pods that Sort wants.
	PodSelector = AppLabel + " in (" + Activator + "," + Relay + ")"
)

// ServingNamespace is where Serving, and so the relay, runs.
func ServingNamespace() string {
	return cmp.Or(os.Getenv("SERVING_NAMESPACE"), "knative-serving")
}
