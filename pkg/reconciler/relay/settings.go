package relay

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/headroom-autoscaler/headroom/pkg/internal/attach"
)

// settings come from the controller's environment.
type settings struct {
	image string
	// manageSelector is false where the Knative Operator or a GitOps tool owns
	// the autoscaler Service, and would undo our change.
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
	var errs []error
	enabled := func(name string) bool {
		value := strings.TrimSpace(getenv(name))
		if value == "" {
			return true
		}
		on, err := strconv.ParseBool(strings.ToLower(value))
		if err != nil {
			errs = append(errs, fmt.Errorf(`%s is %q: write "true" or "false"`, name, value))
		}
		return on
	}
	s := settings{
		image:           strings.TrimSpace(getenv(imageEnv)),
		manageSelector:  enabled(attach.ManageSelectorEnv),
		networkPolicies: enabled(networkPoliciesEnv),
	}
	if s.image == "" || strings.HasPrefix(s.image, "ko://") {
		errs = append(errs, fmt.Errorf("%s is %q: it must name the relay's image, as `ko apply` makes it do", imageEnv, s.image))
	}
	return s, errors.Join(errs...)
}
