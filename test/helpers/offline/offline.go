// Package offline runs kn-headroom's simulate and tune in this process, and reads
// their JSON. What it measures is therefore what a user gets.
package offline

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/cli"
	"github.com/headroom-autoscaler/headroom/test/helpers/traffic"
)

// Case is a Service and its traffic.
type Case struct {
	// Trace is the traffic, unless File names a table of it, with arrivals first and durations in seconds.
	Trace traffic.Trace
	File  string

	Slots     int32
	StartTime time.Duration
	// Annotations are without their prefix.
	Annotations map[string]string
	// Flags are any others that the command takes.
	Flags []string
}

// Run is one autoscaler's part of the output of simulate.
type Run struct {
	traffic.Figures
	Timeline []struct{ Desired, Ready, Waiting int }
}

// Simulate runs Headroom and the KPA.
func (c *Case) Simulate(ctx context.Context) (ours, theirs Run, err error) {
	var output struct{ Runs [2]Run }
	err = c.run(ctx, &output, "simulate", "--compare", "kpa")
	return output.Runs[0], output.Runs[1], err
}

// Tune returns the cheapest run of each class that meets a goal on the whole trace, or nil.
func (c *Case) Tune(ctx context.Context, goal string, runs int) (ours, theirs *traffic.Figures, err error) {
	var output struct {
		Runs []struct {
			Best struct{ Tuned *traffic.Figures }
		}
	}
	// A goal that is not met is an error, but the output is whole.
	err = c.run(ctx, &output, "tune", "--goal", goal, "--hold-out", "0", "--runs", strconv.Itoa(runs))
	if len(output.Runs) != 2 {
		return nil, nil, err
	}
	return output.Runs[0].Best.Tuned, output.Runs[1].Best.Tuned, nil
}

func (c *Case) run(ctx context.Context, output any, args ...string) error {
	folder, err := os.MkdirTemp("", "headroom")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	file := c.File
	if file == "" {
		file = filepath.Join(folder, "trace.csv")
		if err := os.WriteFile(file, c.Trace.CSV(), 0o600); err != nil {
			return err
		}
	} else {
		args = append(args, "--arrival-column", "1", "--duration-unit", "s")
	}
	args = append(args, "-f", "-", "--trace", file, "--start-time", c.StartTime.String(), "-o", "json")
	var stdout, stderr bytes.Buffer
	err = cli.Run(ctx, append(args, c.Flags...), bytes.NewReader(c.manifest()), &stdout, &stderr)
	if stdout.Len() > 0 {
		if err := json.Unmarshal(stdout.Bytes(), output); err != nil {
			return err
		}
	}
	return err
}

func (c *Case) manifest() []byte {
	text := fmt.Appendf(nil, `apiVersion: serving.knative.dev/v1
kind: Service
metadata: {name: app}
spec:
  template:
    spec: {containerConcurrency: %d, containers: [{image: example.com/app}]}
    metadata:
      annotations:
        autoscaling.knative.dev/class: headroom
`, c.Slots)
	for key, value := range c.Annotations {
		text = fmt.Appendf(text, "        autoscaling.knative.dev/%s: %q\n", key, value)
	}
	return text
}
