package cli

import (
	"cmp"
	"fmt"
	"io"
	"sync"

	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	servingclient "knative.dev/serving/pkg/client/clientset/versioned"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/handover"
	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/inquire"
	scalingclient "github.com/headroom-autoscaler/headroom/pkg/client/clientset/versioned/typed/scaling/v1alpha1"
)

// connection is the clients of every command that needs a cluster.
type connection struct {
	handover.Cluster
	dynamic   dynamic.Interface
	scaling   scalingclient.ScalingV1alpha1Interface
	inquirer  *inquire.Client
	host      string
	namespace string
	// named is set when the user gave the namespace.
	named bool
}

// connect is connectAloud for a command that has no progress or warnings to show.
func connect(kube *genericclioptions.ConfigFlags) (*connection, error) {
	return connectAloud(kube, io.Discard, io.Discard)
}

// connectAloud makes no request. What Say is told goes to progress, and the API server's warnings to warnings.
func connectAloud(kube *genericclioptions.ConfigFlags, progress, warnings io.Writer) (*connection, error) {
	config, err := kube.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	config.QPS, config.Burst = 50, 100
	config.WarningHandler = rest.NewWarningWriter(warnings, rest.WarningWriterOptions{Deduplicate: true})
	c := &connection{host: config.Host}
	if c.namespace, c.named, err = kube.ToRawKubeConfigLoader().Namespace(); err != nil {
		return nil, err
	}
	if c.Kube, err = kubernetes.NewForConfig(config); err != nil {
		return nil, err
	}
	// These fail only where the first does.
	c.Serving, c.dynamic, c.scaling = servingclient.NewForConfigOrDie(config), dynamic.NewForConfigOrDie(config), scalingclient.NewForConfigOrDie(config)
	c.inquirer = &inquire.Client{
		Inquiries: c.scaling, PodAutoscalers: c.Serving.AutoscalingV1alpha1(), Events: c.Kube.CoreV1(), Namespaces: c.Kube.CoreV1(),
		Timeout: cmp.Or(config.Timeout, inquire.DefaultTimeout),
	}
	var mu sync.Mutex
	c.Say = func(format string, args ...any) {
		mu.Lock()
		defer mu.Unlock()
		fmt.Fprintf(progress, format+"\n", args...)
	}
	return c, nil
}
