// The relay copies the activators' reports to Headroom's controllers on their
// way to Knative's stock autoscaler. The controller deploys it.
package main

import (
	"context"
	"errors"
	"flag"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/relay"
)

// The first three ports are those of Serving's autoscaler Service.
const (
	websocketPort = "8080"
	metricsPort   = "9090"
	profilingPort = "8008"
	feedPort      = "8081"
	adminPort     = "9091"
)

func main() {
	upstream := flag.String("upstream", "", "host name of the stock autoscaler (required)")
	drain := flag.Duration("drain", 5*time.Second, "how long to go on serving after SIGTERM")
	flag.Parse()
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)))
	if err := run(*upstream, *drain); err != nil {
		slog.Error("The relay stopped", "cause", err.Error())
		os.Exit(1)
	}
}

func run(upstream string, drain time.Duration) error {
	if upstream == "" {
		return errors.New("-upstream is required")
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	on := map[string]net.Listener{}
	for _, port := range []string{websocketPort, metricsPort, profilingPort, feedPort, adminPort} {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", ":"+port)
		if err != nil {
			return err
		}
		on[port] = listener
	}
	return relay.Run(ctx, relay.Config{
		Activators: on[websocketPort],
		Feed:       on[feedPort],
		Admin:      on[adminPort],
		Upstream:   net.JoinHostPort(upstream, websocketPort),
		Passthrough: map[net.Listener]string{
			on[metricsPort]:   net.JoinHostPort(upstream, metricsPort),
			on[profilingPort]: net.JoinHostPort(upstream, profilingPort),
		},
		Drain: drain,
	})
}
