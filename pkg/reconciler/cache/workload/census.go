package workload

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/source/podstate"
)

// Why pods that were asked for do not come. These are condition and event reasons.
const (
	QuotaExceeded   = "QuotaExceeded"
	CreationRefused = "CreationRefused"
	Unschedulable   = "Unschedulable"
	ImagePullFailed = "ImagePullFailed"
	CrashLooping    = "CrashLooping"
)

// Census counts a Revision's pods.
type Census struct {
	// Pending pods have not started; Unready ones run but take no requests.
	Ready, Unready, Pending, Terminating int32
	// Unschedulable is the Pending pods that no node takes, and Unbound those that the scheduler has yet to judge.
	Unschedulable, Unbound int32
	// Broken is the Pending and Unready pods that cannot pull an image, or that keep crashing.
	Broken int32
	Block  Block
	// ExitHidden is set while a pod's status lacks the last state of a container that has just exited or restarted.
	ExitHidden bool
	// Incomplete is set until the Deployment has once had all of its pods ready.
	Incomplete bool
}

// Placed is the pods that have found room, or have not yet been refused it.
func (c Census) Placed() int32 { return c.Ready + c.Unready + c.Pending - c.Unschedulable }

// Shortage is why some of the pods that were asked for find no room.
func (c Census) Shortage(asked int32) rollout.Shortage {
	switch {
	case c.Block.Reason == QuotaExceeded && asked > c.Placed():
		return rollout.NoQuota
	case c.Unschedulable > 0:
		return rollout.NoNode
	}
	return rollout.NoShortage
}

// Block is what keeps pods from coming. The zero value is nothing.
type Block struct {
	Reason string
	// Detail is Kubernetes' own words, less what changes from try to try.
	Detail string
}

// Count takes the Census of a Deployment's pods.
func Count(d *appsv1.Deployment, pods []*corev1.Pod) Census {
	c := Census{Block: refusal(d)}
	c.Incomplete = slices.ContainsFunc(d.Status.Conditions, func(c appsv1.DeploymentCondition) bool { return podstate.AwaitsPods(&c) })
	for _, pod := range pods {
		switch {
		case podstate.Finished(pod):
		case pod.DeletionTimestamp != nil:
			c.Terminating++
		case podstate.Ready(pod):
			c.Ready++
		case pod.Status.Phase == corev1.PodRunning:
			c.Unready++
			c.ExitHidden = c.ExitHidden || slices.ContainsFunc(pod.Status.ContainerStatuses, hidesExit)
			c.add(obstacle(pod))
		default:
			b := obstacle(pod)
			c.Pending++
			c.add(b)
			if pod.Spec.NodeName == "" && b.Reason != Unschedulable {
				c.Unbound++
			}
		}
	}
	return c
}

// add counts what keeps one pod from being ready.
func (c *Census) add(b Block) {
	c.Block = first(c.Block, b)
	switch b.Reason {
	case Unschedulable:
		c.Unschedulable++
	case ImagePullFailed, CrashLooping:
		c.Broken++
	}
}

// first picks one of two Blocks, the same whatever order the pods come in.
func first(a, b Block) Block {
	if a.Reason == "" || b.Reason != "" && cmp.Or(cmp.Compare(b.Reason, a.Reason), cmp.Compare(b.Detail, a.Detail)) < 0 {
		return b
	}
	return a
}

func refusal(d *appsv1.Deployment) Block {
	for _, c := range d.Status.Conditions {
		if c.Type != appsv1.DeploymentReplicaFailure || c.Status != corev1.ConditionTrue || c.Reason != "FailedCreate" {
			continue
		}
		// The message starts with the name of the pod that was refused.
		detail := c.Message
		if _, cause, ok := strings.Cut(detail, " is forbidden: "); ok {
			detail = cause
		}
		if strings.HasPrefix(detail, "exceeded quota") {
			return Block{QuotaExceeded, detail}
		}
		return Block{CreationRefused, detail}
	}
	return Block{}
}

func obstacle(pod *corev1.Pod) Block {
	if c := podstate.Condition(pod, corev1.PodScheduled, corev1.ConditionFalse); c != nil && c.Reason != corev1.PodReasonSchedulerError {
		return Block{Unschedulable, c.Message}
	}
	for _, s := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if crashes(&s) && !completed(pod, &s) {
			return Block{CrashLooping, describeExit(&s)}
		}
		if s.State.Waiting == nil {
			continue
		}
		// The kubelet alternates between the first two, so the image alone is named.
		switch s.State.Waiting.Reason {
		case "ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull":
			return Block{ImagePullFailed, "cannot pull image " + s.Image}
		}
	}
	return Block{}
}
