package cli

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	servingclient "knative.dev/serving/pkg/client/clientset/versioned"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/handover"
	scalingclient "github.com/headroom-autoscaler/headroom/pkg/client/clientset/versioned/typed/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/internal/attach"
	"github.com/headroom-autoscaler/headroom/pkg/internal/explain"
)

const (
	systemNamespace = "headroom-system"
	// answerWithin covers a change of leader.
	answerWithin = 15 * time.Second
)

// connection is the clients of the commands that look after an installation.
type connection struct {
	handover.Cluster
	dynamic   dynamic.Interface
	scaling   scalingclient.ScaleInquiriesGetter
	host      string
	namespace string
	// named is set when the user gave the namespace.
	named bool
}

// connect makes no request. Progress goes to w.
func connect(kube *genericclioptions.ConfigFlags, w io.Writer) (*connection, error) {
	config, err := kube.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	// The webhooks' warnings would repeat the plan's notes for every object.
	config.QPS, config.Burst, config.WarningHandler = 50, 100, rest.NoWarnings{}
	c := &connection{host: config.Host}
	if c.namespace, c.named, err = kube.ToRawKubeConfigLoader().Namespace(); err != nil {
		return nil, err
	}
	if c.Kube, err = kubernetes.NewForConfig(config); err != nil {
		return nil, err
	}
	// These fail only where the first does.
	c.Serving, c.dynamic, c.scaling = servingclient.NewForConfigOrDie(config), dynamic.NewForConfigOrDie(config), scalingclient.NewForConfigOrDie(config)
	var mu sync.Mutex
	c.Say = func(format string, args ...any) {
		mu.Lock()
		defer mu.Unlock()
		fmt.Fprintf(w, format+"\n", args...)
	}
	return c, nil
}

// ask puts a question to the leader of a namespace.
func (c *connection) ask(ctx context.Context, namespace string, spec v1alpha1.ScaleInquirySpec) (*explain.Answer, error) {
	return inquire(ctx, c.scaling.ScaleInquiries(namespace), spec, answerWithin)
}

func addServingNamespaceFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("serving-namespace", attach.ServingNamespace(), "Namespace that Knative Serving runs in")
}

// progressWriter keeps progress out of the JSON on standard output.
func progressWriter(cmd *cobra.Command, format outputFormat) io.Writer {
	if format == outputJSON {
		return cmd.ErrOrStderr()
	}
	return cmd.OutOrStdout()
}

func writeNotes(w io.Writer, notes []string) {
	for _, note := range notes {
		fmt.Fprintln(w, "Note:", note)
	}
}
