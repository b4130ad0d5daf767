// Package wiring knows what Headroom adds to and changes in Serving's
// namespace to hear the activators.
package wiring

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
)

const (
	// SystemNamespace is Headroom's own.
	SystemNamespace = "headroom-system"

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
	// Upstream names the Service through which the relay reaches the stock
	// autoscaler, and the NetworkPolicy that lets it.
	Upstream = "headroom-stock-autoscaler"

	// RestartKey is on the stock autoscaler's pod template once Headroom has restarted it, and says when.
	RestartKey = "scaling.headroom.dev/restarted-for-attachment"
	// ManageSelectorEnv is false on a controller that leaves the selector to the user.
	ManageSelectorEnv = "RELAY_MANAGE_SELECTOR"

	// ReportPort is where activators report, to a relay or to the stock autoscaler.
	ReportPort = 8080
	// FeedPort is where controllers subscribe to a relay pod.
	FeedPort = 8081

	// PodSelector selects the pods that Sort wants.
	PodSelector = AppLabel + " in (" + Activator + "," + Relay + "," + Autoscaler + ")"
)

// ServingNamespace is where Serving, and so the relay, runs.
func ServingNamespace() string {
	return cmp.Or(os.Getenv("SERVING_NAMESPACE"), "knative-serving")
}

// Enabled reads the value of one of the controller's switches, such as ManageSelectorEnv. They are on by default.
func Enabled(name, value string) (bool, error) {
	value = strings.TrimSpace(value)
	on, err := strconv.ParseBool(strings.ToLower(cmp.Or(value, "true")))
	if err != nil {
		return false, fmt.Errorf(`%s is %q: write "true" or "false"`, name, value)
	}
	return on, nil
}
