//go:build e2e

package bench

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// part is the pods of one program.
type part struct {
	namespace, app string
	replicas       int
}

var (
	controllerPart = part{rig.SystemNamespace, rig.Controller, 2}
	relayPart      = part{rig.ServingNamespace, "headroom-relay", 2}
	kpaPart        = part{rig.ServingNamespace, "autoscaler", 1}
	activatorPart  = part{rig.ServingNamespace, "activator", 1}
)

func (p part) selector() metav1.ListOptions { return metav1.ListOptions{LabelSelector: "app=" + p.app} }

// pods waits until all are ready and none is leaving.
func (p part) pods(r *rig.Rig) (pods []corev1.Pod) {
	r.Eventually(p.app+" ready", func() error {
		list, err := r.Kube.CoreV1().Pods(p.namespace).List(r.Ctx, p.selector())
		if err != nil {
			return err
		}
		pods = list.Items
		if slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
			return pod.DeletionTimestamp != nil || len(pod.Status.ContainerStatuses) == 0 || !pod.Status.ContainerStatuses[0].Ready
		}) {
			return errors.New("a pod is starting or leaving")
		}
		return rig.Equal(len(pods), p.replicas)
	})
	return pods
}

// process is a pod's program, which the local cluster runs on this machine.
type process int

func processOf(r *rig.Rig, pod *corev1.Pod) process {
	_, container, _ := strings.Cut(pod.Status.ContainerStatuses[0].ContainerID, "://")
	files, err := filepath.Glob("/proc/[0-9]*/cgroup")
	r.Must(err)
	for _, file := range files {
		if groups, err := os.ReadFile(file); err == nil && strings.Contains(string(groups), container) {
			pid, err := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			r.Must(err)
			return process(pid)
		}
	}
	r.T.Fatalf("pod %s has no process on this machine", pod.Name)
	return 0
}

// cpu reads the process's CPU clock: the ticks in /proc are too coarse for an idle one.
func (p process) cpu(r *rig.Rig) time.Duration {
	const scheduledTime = 2
	var t unix.Timespec
	r.Must(unix.ClockGettime(int32(^p<<3|scheduledTime), &t))
	return time.Duration(t.Nano())
}

var anonymousMemory = regexp.MustCompile(`RssAnon:\s+(\d+) kB`)

// kibibytes leaves out the program's file, which the kernel may drop from memory at any time.
func (p process) kibibytes(r *rig.Rig) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p))
	r.Must(err)
	kib, err := strconv.ParseFloat(string(anonymousMemory.FindSubmatch(status)[1]), 64)
	r.Must(err)
	return kib
}

// meter measures all the autoscalers' processes.
type meter map[part][]process

// freshMeter restarts the autoscalers, so that neither starts with memory left from earlier work.
func freshMeter(r *rig.Rig) meter {
	for _, p := range []part{controllerPart, kpaPart} {
		r.Must(r.Kube.CoreV1().Pods(p.namespace).DeleteCollection(r.Ctx, metav1.DeleteOptions{}, p.selector()))
	}
	m := meter{}
	for _, p := range []part{controllerPart, relayPart, kpaPart} {
		for _, pod := range p.pods(r) {
			m[p] = append(m[p], processOf(r, &pod))
		}
	}
	return m
}

// figures has one value for each process.
type figures map[process]float64

// measure returns the mean CPU and memory over a time.
func (m meter) measure(r *rig.Rig, d time.Duration) (millicores, kibibytes figures) {
	const samples = 10
	all := slices.Concat(m[controllerPart], m[relayPart], m[kpaPart])
	millicores, kibibytes = figures{}, figures{}
	began, before := time.Now(), map[process]time.Duration{}
	for _, p := range all {
		before[p] = p.cpu(r)
	}
	for range samples {
		time.Sleep(d / samples)
		for _, p := range all {
			kibibytes[p] += p.kibibytes(r) / samples
		}
	}
	for _, p := range all {
		millicores[p] = milliseconds(p.cpu(r)-before[p]) / time.Since(began).Seconds()
	}
	return millicores, kibibytes
}

func (f figures) over(base figures, divisor float64) figures {
	result := figures{}
	for p, value := range f {
		result[p] = (value - base[p]) / divisor
	}
	return result
}

// record counts as Headroom's the dearer controller and the dearer relay. It adds what the default
// two of each cost, and what the stock autoscaler spends on Revisions that are not its own.
func (m meter) record(r *rig.Rig, c class, measure string, f figures) {
	r.T.Helper()
	stock := f[m[kpaPart][0]]
	if c == kpa {
		record(r, c, measure, stock)
		return
	}
	var one, both float64
	for _, p := range []part{controllerPart, relayPart} {
		a, b := f[m[p][0]], f[m[p][1]]
		r.Logf("%s: %s: %.1f and %.1f", measure, p.app, a, b)
		one, both = one+max(a, b), both+a+b
	}
	record(r, c, measure, one)
	record(r, c, measure+", two of each", both)
	record(r, c, measure+", stock autoscaler beside it", stock)
}
