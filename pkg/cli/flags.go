package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

const defaultMoveTimeout = 10 * time.Minute

// addKubeFlags gives a command and its subcommands the usual kubeconfig flags.
func addKubeFlags(cmd *cobra.Command) *genericclioptions.ConfigFlags {
	flags := genericclioptions.NewConfigFlags(true)
	flags.AddFlags(cmd.PersistentFlags())
	return flags
}

func addServingNamespaceFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("serving-namespace", wiring.ServingNamespace(), "Namespace that Knative Serving runs in")
}

// serviceName returns the one argument of a command, which names a Service.
func serviceName(args []string) (string, error) {
	if len(args) != 1 {
		return "", errors.New("name one Service; 'kubectl get ksvc' shows them")
	}
	name := strings.TrimSpace(args[0])
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return "", fmt.Errorf("%q cannot be the name of a Service: use lower-case letters, digits and '-'", name)
	}
	return name, nil
}

// typedDuration is a flag's length of time, as people type it. A bare number is seconds.
type typedDuration time.Duration

func (d *typedDuration) String() string {
	if *d == 0 {
		return "0"
	}
	return time.Duration(*d).String()
}

func (d *typedDuration) Type() string { return "duration" }

func (d *typedDuration) Set(text string) error {
	value, err := annotation.ParseDurationOrSeconds(text, 0, trace.MaxLength)
	if err != nil {
		return fmt.Errorf("use a time such as 30s, 5m or 1h30m, up to %.0fh", trace.MaxLength.Hours())
	}
	*d = typedDuration(value)
	return nil
}
