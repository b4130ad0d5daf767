package rig

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	networking "knative.dev/networking/pkg/client/clientset/versioned"
	serving "knative.dev/serving/pkg/client/clientset/versioned"

	scaling "github.com/headroom-autoscaler/headroom/pkg/client/clientset/versioned/typed/scaling/v1alpha1"
)

// Cluster is the cluster under test.
type Cluster struct {
	Config     *rest.Config
	Kube       kubernetes.Interface
	Serving    serving.Interface
	Networking networking.Interface
	Scaling    scaling.ScalingV1alpha1Interface
	Dynamic    dynamic.Interface

	Kubeconfig string // A file that holds this cluster and no other.
	Ingress    string // host:port
	Image      string // test/images/app
	Root       string // The top folder of the checkout.
	Local      bool   // Whether hack/cluster runs it.

	ingressAPI string // host:port of the local cluster's Traefik.
}

// shared is set by Main before any test runs.
var shared *Cluster

// Main connects to the cluster, publishes the test image and runs the tests. It returns the exit code.
func Main(m *testing.M) int {
	var named target
	flag.StringVar(&named.context, "e2e.context", os.Getenv("E2E_CONTEXT"), "kubeconfig context of the cluster to test on")
	flag.StringVar(&named.kubeconfig, "e2e.kubeconfig", os.Getenv("E2E_KUBECONFIG"), "kubeconfig that holds the context (default: as kubectl)")
	flag.StringVar(&named.ingress, "e2e.ingress", os.Getenv("E2E_INGRESS"), "host:port of that cluster's Knative ingress")
	image := flag.String("e2e.image", os.Getenv("E2E_IMAGE"), "published test/images/app (default: build it with ko)")
	flag.Parse()
	if flag.Lookup("test.list").Value.String() != "" {
		return m.Run()
	}

	scratch, err := os.MkdirTemp("", "headroom-e2e-")
	if err == nil {
		defer os.RemoveAll(scratch)
		shared, err = setUp(named, *image, scratch)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "e2e:", err)
		return 1
	}
	code := m.Run()
	if err := restoreSettings(); err != nil {
		fmt.Fprintln(os.Stderr, "e2e:", err)
		return 1
	}
	return code
}

// target says which cluster to test on.
type target struct {
	kubeconfig, context, ingress string
	local                        bool
}

// resolve never falls back on the current context: the tests kill pods and delete Headroom.
func (t target) resolve(getenv func(string) string) (target, error) {
	switch ingress := getenv("HEADROOM_LOCAL_INGRESS"); {
	case t.context != "" && t.ingress != "":
		return t, nil
	case t != target{}:
		return target{}, errors.New("to name a cluster, set both E2E_CONTEXT and E2E_INGRESS (or -e2e.context and -e2e.ingress)")
	case ingress != "":
		kubeconfig := filepath.Join(getenv("HEADROOM_CLUSTER_DIR"), "kubeconfig")
		return target{kubeconfig: kubeconfig, context: "headroom-local", ingress: ingress, local: true}, nil
	default:
		return target{}, errors.New("no cluster is named: run `make e2e` for the local one, or set E2E_CONTEXT and E2E_INGRESS")
	}
}

// extract writes a kubeconfig with only the target's context, so that no program we run can pick another.
func (t target) extract(path string) error {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = t.kubeconfig
	config, err := rules.Load()
	if err != nil {
		return err
	}
	config.CurrentContext = t.context
	if err := clientcmdapi.MinifyConfig(config); err != nil {
		return err
	}
	return clientcmd.WriteToFile(*config, path)
}

func setUp(named target, image, scratch string) (*Cluster, error) {
	chosen, err := named.resolve(os.Getenv)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Kubeconfig: filepath.Join(scratch, "kubeconfig"), Ingress: chosen.ingress, Image: image, Local: chosen.local}
	c.ingressAPI = os.Getenv("HEADROOM_LOCAL_INGRESS_API")
	if err := chosen.extract(c.Kubeconfig); err != nil {
		return nil, err
	}
	if err := c.connect(); err != nil {
		return nil, fmt.Errorf("context %s: %w", chosen.context, err)
	}
	ctx := context.Background()
	module, err := c.run(ctx, "go", "env", "GOMOD")
	if err != nil {
		return nil, err
	}
	c.Root = filepath.Dir(module)
	if _, err := c.run(ctx, "go", "build", "-o", c.cliPath(), "./cmd/kn-headroom"); err != nil {
		return nil, err
	}
	if c.Image == "" {
		c.Image, err = c.run(ctx, "ko", "build", "--sbom=none", "./test/images/app")
	}
	return c, err
}

func (c *Cluster) connect() (err error) {
	if c.Config, err = clientcmd.BuildConfigFromFlags("", c.Kubeconfig); err != nil {
		return err
	}
	c.Config.QPS = -1
	c.Config.WarningHandler = rest.NoWarnings{}
	if c.Kube, err = kubernetes.NewForConfig(c.Config); err != nil {
		return err
	}
	// These fail only where the first does.
	c.Serving = serving.NewForConfigOrDie(c.Config)
	c.Networking = networking.NewForConfigOrDie(c.Config)
	c.Scaling = scaling.NewForConfigOrDie(c.Config)
	c.Dynamic = dynamic.NewForConfigOrDie(c.Config)
	if _, err := c.Kube.Discovery().ServerResourcesForGroupVersion("serving.knative.dev/v1"); err != nil {
		return fmt.Errorf("looking for Knative Serving: %w", err)
	}
	return nil
}

// Command prepares a program to run against the cluster, in the top folder of the checkout.
func (c *Cluster) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = c.Root
	cmd.Env = append(cmd.Environ(), "KUBECONFIG="+c.Kubeconfig)
	return cmd
}

func (c *Cluster) run(ctx context.Context, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := c.Command(ctx, program, args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout)), nil
}
