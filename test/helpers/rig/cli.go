package rig

import (
	"os/exec"
	"path/filepath"
)

// CLI prepares kn-headroom to run against the cluster.
func (r *Rig) CLI(args ...string) *exec.Cmd { return r.Command(r.Ctx, r.cliPath(), args...) }

// cliPath is where it is built, before any test: in the middle of one, that would take longer than what it waits to see.
func (c *Cluster) cliPath() string { return filepath.Join(filepath.Dir(c.Kubeconfig), "kn-headroom") }
