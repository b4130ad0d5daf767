package rig

import (
	"fmt"
	"strconv"
)

// RequireLocal skips the test on a cluster other than the local one.
func (r *Rig) RequireLocal() {
	r.T.Helper()
	if !r.Local {
		r.T.Skip("needs the local cluster")
	}
}

// Signal sends STOP, CONT, KILL or another signal to every container of a pod.
func (r *Rig) Signal(namespace, pod, signal string) {
	r.T.Helper()
	r.RequireLocal()
	r.Run("hack/cluster", "signal", namespace, pod, signal)
}

// Scale sets the replicas of one of Headroom's or Serving's Deployments. For serial tests only.
func (r *Rig) Scale(namespace, deployment string, replicas int) {
	r.T.Helper()
	// Serving's own HorizontalPodAutoscaler would undo it.
	if r.Run("kubectl", "--namespace", namespace, "get", "hpa", deployment, "--ignore-not-found") != "" {
		r.Run("kubectl", "--namespace", namespace, "patch", "hpa", deployment, "--patch", fmt.Sprintf(`{"spec": {"minReplicas": %d}}`, max(replicas, 1)))
	}
	r.Run("kubectl", "--namespace", namespace, "scale", "deployment", deployment, "--replicas", strconv.Itoa(replicas))
}

// Install applies config/ and waits until the relay is attached. For serial tests only.
func (r *Rig) Install() {
	r.T.Helper()
	r.Run("hack/install")
}
