package rig

import (
	"context"
	"os/exec"
	"path/filepath"
	"sync"
)

var cliBuild struct {
	once sync.Once
	err  error
}

// CLI prepares kn-headroom to run against the cluster. It is built once, for all tests.
func (r *Rig) CLI(args ...string) *exec.Cmd {
	r.T.Helper()
	program := filepath.Join(filepath.Dir(r.Kubeconfig), "kn-headroom")
	cliBuild.once.Do(func() {
		_, cliBuild.err = r.run(context.Background(), "go", "build", "-o", program, "./cmd/kn-headroom")
	})
	r.Must(cliBuild.err)
	return r.Command(r.Ctx, program, args...)
}
