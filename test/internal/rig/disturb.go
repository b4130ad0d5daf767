package rig

import (
	"encoding/json"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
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

// Configure sets one key of a ConfigMap until the test ends. For serial tests only.
func (r *Rig) Configure(namespace, name, key, value string) {
	r.T.Helper()
	configMaps := r.Kube.CoreV1().ConfigMaps(namespace)
	write := func(value *string) {
		patch, err := json.Marshal(map[string]map[string]*string{"data": {key: value}})
		r.Must(err)
		_, err = configMaps.Patch(r.Ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		r.Must(err)
	}
	before, err := configMaps.Get(r.Ctx, name, metav1.GetOptions{})
	r.Must(err)
	var restore *string // In a merge patch, null removes the key.
	if old, ok := before.Data[key]; ok {
		restore = &old
	}
	r.T.Cleanup(func() { write(restore) })
	write(&value)
}

// Scale sets the replicas of one of Headroom's or Serving's Deployments. For serial tests only.
func (r *Rig) Scale(namespace, deployment string, replicas int) {
	r.T.Helper()
	r.Run("kubectl", "--namespace", namespace, "scale", "deployment", deployment, "--replicas", strconv.Itoa(replicas))
}

// Install applies config/ and waits until the relay is attached. For serial tests only.
func (r *Rig) Install() {
	r.T.Helper()
	r.Run("hack/install")
}
