package wiring

import (
	"fmt"
	"strings"
)

// ModeEnv is "observe" on a controller that runs no relay, and changes nothing of Serving's or of a tenant's.
const ModeEnv = "MODE"

// Observing reads the value of ModeEnv.
func Observing(value string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(value)) {
	case "", "full":
		return false, nil
	case "observe":
		return true, nil
	}
	return false, fmt.Errorf(`%s is %q: write "full" or "observe"`, ModeEnv, value)
}
