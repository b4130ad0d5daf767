package relay

import (
	"errors"
	"fmt"
	"strings"

	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
)

// settings come from the controller's environment.
type settings struct {
	// image, if set, replaces the one in the relay's PodTemplate.
	image string
	// manageSelector is false where the user declares the autoscaler Service's selector.
	manageSelector  bool
	networkPolicies bool
	// servingNamespace is the relay's; ownNamespace is the controllers'.
	servingNamespace, ownNamespace string
}

const (
	imageEnv           = "RELAY_IMAGE"
	networkPoliciesEnv = "RELAY_NETWORK_POLICIES"
)

func readSettings(getenv func(string) string) (settings, error) {
	s := settings{image: strings.TrimSpace(getenv(imageEnv))}
	var imageErr, selectorErr, policiesErr error
	if strings.HasPrefix(s.image, "ko://") {
		imageErr = fmt.Errorf("%s is %q: it must name the relay's image, as `ko apply` makes it do", imageEnv, s.image)
	}
	s.manageSelector, selectorErr = wiring.Enabled(wiring.ManageSelectorEnv, getenv(wiring.ManageSelectorEnv))
	s.networkPolicies, policiesErr = wiring.Enabled(networkPoliciesEnv, getenv(networkPoliciesEnv))
	return s, errors.Join(imageErr, selectorErr, policiesErr)
}
