//go:build e2e

// Package e2e tests Headroom on a real cluster, with real requests. See CONTRIBUTING.md.
package e2e

import (
	"os"
	"testing"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }
