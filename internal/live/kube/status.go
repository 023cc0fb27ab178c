package kube

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// health orders pods, the worst first.
type health int

const (
	failing health = iota
	blocked
	// A flapping pod is ready for now, between two crashes.
	flapping
	changing
	// A namespace may hold thousands of dead pods, which must not hide a living one that is in trouble.
	dead
	restarted
	running
	completed
)

// member is a container with its status, which is empty before the kubelet has reported.
type member struct {
	*corev1.Container
	status corev1.ContainerStatus
	// init marks one that must end before the others start. A sidecar does not.
	init bool
}

func members(pod *corev1.Pod) iter.Seq[member] {
	return func(yield func(member) bool) {
		visit := func(containers []corev1.Container, statuses []corev1.ContainerStatus, early bool) bool {
			for i := range containers {
				m := member{Container: &containers[i]}
				m.init = early && (m.RestartPolicy == nil || *m.RestartPolicy != corev1.ContainerRestartPolicyAlways)
				if j := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == m.Name }); j >= 0 {
					m.status = statuses[j]
				}
				if !yield(m) {
					return false
				}
			}
			return true
		}
		if visit(pod.Spec.InitContainers, pod.Status.InitContainerStatuses, true) {
			visit(pod.Spec.Containers, pod.Status.ContainerStatuses, false)
		}
	}
}

// fault returns why the container is not running, unless that is in the normal course of things.
func (m member) fault() (reason, message string) {
	switch waiting, ended := m.status.State.Waiting, m.status.State.Terminated; {
	case waiting != nil && waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing":
		return waiting.Reason, waiting.Message
	case ended != nil && ended.ExitCode != 0:
		return cmp.Or(ended.Reason, fmt.Sprint("ExitCode:", ended.ExitCode)), ended.Message
	}
	return "", ""
}

// runningSince is zero for a container that does not run.
func (m member) runningSince() time.Time {
	if m.status.State.Running == nil {
		return time.Time{}
	}
	return m.status.State.Running.StartedAt.Time
}

// flaps reports whether the container keeps exiting. Its restarts are those of a lifetime, so its last run must have been short too.
func (m member) flaps() bool {
	ended, _ := lastEnd(m)
	return !m.init && m.status.RestartCount >= 3 && ended != nil && !ended.FinishedAt.IsZero() && within(recent, ended.FinishedAt.Time) && !wasLost(ended) && !wasLong(ended)
}

// wasLost reports whether a run ended with its node or its runtime.
func wasLost(ended *corev1.ContainerStateTerminated) bool {
	return ended.Reason == "Unknown" || ended.Reason == "ContainerStatusUnknown"
}

func wasLong(ended *corev1.ContainerStateTerminated) bool {
	return ended.StartedAt.Unix() > 0 && ended.FinishedAt.Sub(ended.StartedAt.Time) > steady // a run that never began is dated 1970
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.PodCondition{}
}

func isReady(pod *corev1.Pod) bool {
	for m := range members(pod) {
		if !m.init && m.status.Name != "" && !m.status.Ready {
			return false
		}
	}
	return pod.Status.Phase == corev1.PodRunning && condition(pod, corev1.PodReady).Status != corev1.ConditionFalse
}

// state sums a pod up in the words that kubectl uses.
type state struct {
	Ready    string `json:"ready"`
	Status   string `json:"status"`
	Restarts int    `json:"restarts"`
	Message  string `json:"message,omitempty"`

	health health
}

func stateOf(pod *corev1.Pod) state {
	var s state
	ready, total, flaps := 0, 0, false
	for m := range members(pod) {
		s.Restarts += int(m.status.RestartCount)
		flaps = flaps || m.flaps()
		if !m.init {
			if total++; m.status.Ready {
				ready++
			}
		}
		if reason, message := m.fault(); reason != "" && s.Status == "" {
			if s.Status, s.Message = reason, message; m.init {
				s.Status = "Init:" + reason
			}
		}
	}
	s.Ready = fmt.Sprintf("%d/%d", ready, total)
	switch scheduled := condition(pod, corev1.PodScheduled); {
	case pod.DeletionTimestamp != nil: // a kubelet gives it a last phase on its way out
		s.Status, s.health = "Terminating", changingSince(pod.DeletionTimestamp.Time)
	case pod.Status.Phase == corev1.PodSucceeded:
		s.Status, s.Message, s.health = "Completed", "", completed
	case pod.Status.Phase == corev1.PodFailed:
		s.Status, s.Message, s.health = cmp.Or(pod.Status.Reason, s.Status, "Failed"), cmp.Or(pod.Status.Message, s.Message), dead
	case s.Status != "":
		s.health = failing
	case scheduled.Status == corev1.ConditionFalse:
		s.Status, s.Message, s.health = cmp.Or(scheduled.Reason, "Pending"), scheduled.Message, blocked
	case pod.Status.Phase == corev1.PodPending || pod.Status.Phase == "":
		s.Status, s.health = progress(pod), changingSince(pod.CreationTimestamp.Time)
	case !isReady(pod):
		s.Status, s.Message, s.health = cmp.Or(pod.Status.Reason, "NotReady"), condition(pod, corev1.PodReady).Message, blocked
	case flaps:
		s.Status, s.health = "Running", flapping
	case s.Restarts > 0:
		s.Status, s.health = "Running", restarted
	default:
		s.Status, s.health = "Running", running
	}
	return s
}

func changingSince(t time.Time) health {
	if within(grace, t) {
		return changing
	}
	return blocked
}

// progress says how far a pending pod has come.
func progress(pod *corev1.Pod) string {
	done := 0
	for m := range members(pod) {
		switch waiting := m.status.State.Waiting; {
		case m.status.Name == "":
		case m.init && m.status.State.Terminated == nil:
			return fmt.Sprintf("Init:%d/%d", done, len(pod.Spec.InitContainers))
		case waiting != nil && waiting.Reason != "":
			return waiting.Reason
		}
		done++
	}
	return "Pending"
}

// workloadOf names what made a pod, going past a Deployment's ReplicaSet, or else the pod itself.
func workloadOf(pod *corev1.Pod) string {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || owner.Kind == "Node" {
		return "Pod/" + pod.Name
	}
	if name, ok := strings.CutSuffix(owner.Name, "-"+pod.Labels["pod-template-hash"]); ok && owner.Kind == "ReplicaSet" {
		return "Deployment/" + name
	}
	return owner.Kind + "/" + owner.Name
}
