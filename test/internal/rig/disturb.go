package rig

import (
	"encoding/json"
	"sync"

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

// StopAPIServer takes the API server away until start is called or the test ends. For serial tests only.
func (r *Rig) StopAPIServer() (start func()) {
	r.T.Helper()
	r.RequireLocal()
	start = sync.OnceFunc(func() { r.Run("hack/cluster", "apiserver", "start") })
	r.T.Cleanup(start)
	r.Run("hack/cluster", "apiserver", "stop")
	return start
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

// Install applies config/ and waits until the relay is attached. For serial tests only.
func (r *Rig) Install() {
	r.T.Helper()
	r.Run("hack/install")
}

// Uninstall deletes config/, and installs it again when the test ends. For serial tests only.
func (r *Rig) Uninstall() {
	r.T.Helper()
	r.T.Cleanup(r.Install)
	r.Run("ko", "delete", "-f", "config/", "--ignore-not-found")
}
