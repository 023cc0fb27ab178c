package kube

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// rollout is how far a workload has come.
type rollout struct {
	kind string
	metav1.Object
	wanted, existing, updated, ready int32
	// moving says that its controller is replacing pods.
	moving bool
	// verdict is the controller's own word that it is stuck.
	verdict string
}

func (d *diagnosis) rollouts() []rollout {
	var all []rollout
	for _, o := range d.deployments {
		r := rollout{"Deployment", o, ptr.Deref(o.Spec.Replicas, 1), o.Status.Replicas, o.Status.UpdatedReplicas, o.Status.ReadyReplicas, o.Status.Replicas > o.Status.UpdatedReplicas, ""}
		if o.Spec.Paused && r.moving {
			r.verdict = "it is paused"
		}
		for _, c := range o.Status.Conditions {
			if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue ||
				c.Type == appsv1.DeploymentProgressing && c.Status == corev1.ConditionFalse && r.verdict == "" {
				r.verdict = c.Reason + ": " + c.Message
			}
		}
		all = append(all, r)
	}
	for _, o := range d.statefulSets {
		moving := o.Spec.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType && o.Status.UpdateRevision != o.Status.CurrentRevision
		wanted := ptr.Deref(o.Spec.Replicas, 1)
		all = append(all, rollout{"StatefulSet", o, wanted, o.Status.Replicas, o.Status.UpdatedReplicas, o.Status.ReadyReplicas, moving || o.Status.Replicas < wanted, ""})
	}
	for _, o := range d.daemonSets {
		s := o.Status
		moving := o.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType && s.UpdatedNumberScheduled < s.DesiredNumberScheduled
		all = append(all, rollout{"DaemonSet", o, s.DesiredNumberScheduled, s.CurrentNumberScheduled, s.UpdatedNumberScheduled, s.NumberReady, moving, ""})
	}
	return all
}

// examineRollouts does not wait for a deadline, which only Deployments have: a rollout is also stuck behind a pod that has a problem.
func (d *diagnosis) examineRollouts() {
	blocker := map[string]string{}
	for _, p := range d.problems {
		if p.holdsUp() {
			blocker[p.Object] = cmp.Or(blocker[p.Object], fmt.Sprintf("it waits for pod %s: %s", p.Pod, p.Message))
		}
	}
	for _, r := range d.rollouts() {
		object := r.kind + "/" + r.GetName()
		evidence := []string{r.verdict}
		if r.existing < r.wanted {
			evidence = append(evidence, quote(d.latest(r.kind, r, because("FailedCreate"))))
		}
		if r.moving {
			evidence = append(evidence, blocker[object])
		}
		if cmp.Or(evidence...) != "" {
			d.report(stuckRollout, object, "", fmt.Sprintf("the rollout is stuck: of %d pods wanted, %d are updated and %d ready", r.wanted, r.updated, r.ready), evidence...)
		}
	}
}

// holdsUp reports whether a problem keeps a rollout waiting. Some often pass by themselves while a pod is new.
func (p *problem) holdsUp() bool {
	if p.pod == nil || stateOf(p.pod).health == dead || isReady(p.pod) {
		return false
	}
	switch p.cause {
	case probeFailing, unschedulable, mountFailed, notReady, stuckPending:
		return !within(grace, p.pod.CreationTimestamp.Time)
	case stuckTerminating:
		return !strings.HasPrefix(p.Object, "Deployment/") // it replaces the pod without waiting
	default:
		return true
	}
}

// examineJobs passes over a failure that a later run of the same CronJob has made good.
func (d *diagnosis) examineJobs() {
	end := func(job *batchv1.Job, kind batchv1.JobConditionType) int {
		return slices.IndexFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == kind && c.Status == corev1.ConditionTrue })
	}
	series := func(job *batchv1.Job) string {
		if owner := metav1.GetControllerOfNoCopy(job); owner != nil && owner.Kind == "CronJob" {
			return "CronJob/" + owner.Name
		}
		return "Job/" + job.Name
	}
	succeeded := map[string]int64{}
	for _, job := range d.jobs {
		if end(job, batchv1.JobComplete) >= 0 {
			succeeded[series(job)] = max(succeeded[series(job)], job.CreationTimestamp.Unix(), 1)
		}
	}
	d.settled = map[string]bool{}
	for _, job := range d.jobs {
		last, ok := succeeded[series(job)]
		d.settled[job.Name] = ok && last >= job.CreationTimestamp.Unix()
		if i := end(job, batchv1.JobFailed); i >= 0 && !d.settled[job.Name] {
			d.report(jobFailed, series(job), "", fmt.Sprintf("Job %s has failed", job.Name), job.Status.Conditions[i].Reason+": "+job.Status.Conditions[i].Message)
		}
		idle := job.Status.Active+job.Status.Succeeded+job.Status.Failed == 0 && !ptr.Deref(job.Spec.Suspend, false)
		if e := d.latest("Job", job, because("FailedCreate")); e != nil && idle && !d.settled[job.Name] {
			d.report(jobFailed, series(job), "", fmt.Sprintf("Job %s cannot create its pod", job.Name), quote(e)).Help = "Mend what makes the API server refuse the pod, as the evidence says."
		}
	}
}

// examineServices goes by EndpointSlices, and by the pods themselves for a Service that has none.
func (d *diagnosis) examineServices() {
	serving := map[string]bool{}
	for _, slice := range d.endpoints {
		name := slice.Labels[discoveryv1.LabelServiceName]
		serving[name] = serving[name] || slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return ptr.Deref(e.Conditions.Ready, true) })
	}
	for _, service := range d.services {
		served, listed := serving[service.Name]
		if service.Spec.Type == corev1.ServiceTypeExternalName {
			continue
		}
		if d.examinePorts(service); served {
			continue
		}
		evidence := "it has no selector, and no EndpointSlice gives it a ready address"
		if len(service.Spec.Selector) > 0 {
			selector, matching, ready := labels.SelectorFromValidatedSet(service.Spec.Selector), 0, 0
			for _, pod := range d.pods {
				if selector.Matches(labels.Set(pod.Labels)) {
					if matching++; isReady(pod) || service.Spec.PublishNotReadyAddresses {
						ready++
					}
				}
			}
			if ready > 0 && !listed {
				continue
			}
			evidence = fmt.Sprintf("its selector, %s, matches %d pods, of which %d are ready", selector, matching, ready)
		} else if d.failed["endpointslices"] != nil {
			continue
		}
		d.report(noEndpoints, "Service/"+service.Name, "", "the Service has no ready endpoints", evidence, d.scaledDown(service))
	}
}

// examinePorts finds a targetPort whose name no pod has. The pods are then listed as ready endpoints, but without that port.
func (d *diagnosis) examinePorts(service *corev1.Service) {
	named := slices.DeleteFunc(slices.Clone(service.Spec.Ports), func(p corev1.ServicePort) bool { return p.TargetPort.StrVal == "" })
	if len(named) == 0 || len(service.Spec.Selector) == 0 {
		return
	}
	id := func(name string, protocol corev1.Protocol) string {
		return name + "/" + string(cmp.Or(protocol, corev1.ProtocolTCP))
	}
	selector, matching, offered := labels.SelectorFromValidatedSet(service.Spec.Selector), 0, map[string]bool{}
	for _, pod := range d.pods {
		if !selector.Matches(labels.Set(pod.Labels)) {
			continue
		}
		matching++
		for m := range members(pod) {
			for _, port := range m.Ports {
				if port.Name != "" && !m.init {
					offered[id(port.Name, port.Protocol)] = true
				}
			}
		}
	}
	for _, port := range named {
		if want := id(port.TargetPort.StrVal, port.Protocol); matching > 0 && !offered[want] {
			d.report(noEndpoints, "Service/"+service.Name, want, fmt.Sprintf("port %d of the Service has no endpoints", port.Port),
				fmt.Sprintf("none of its %d pods has the targetPort %q; their named ports are %v", matching, port.TargetPort.StrVal, slices.Sorted(maps.Keys(offered))),
			).Help = "Give targetPort the number, or the name and protocol, of a container's port."
		}
	}
}

// scaledDown names a workload that a Service selects and that wants no pods, since its selector is then not at fault.
func (d *diagnosis) scaledDown(service *corev1.Service) string {
	selector := labels.SelectorFromValidatedSet(service.Spec.Selector)
	off := func(replicas *int32, template *corev1.PodTemplateSpec) bool {
		return ptr.Deref(replicas, 1) == 0 && !selector.Empty() && selector.Matches(labels.Set(template.Labels))
	}
	for _, o := range d.deployments {
		if off(o.Spec.Replicas, &o.Spec.Template) {
			return "Deployment/" + o.Name + " is scaled to 0"
		}
	}
	for _, o := range d.statefulSets {
		if off(o.Spec.Replicas, &o.Spec.Template) {
			return "StatefulSet/" + o.Name + " is scaled to 0"
		}
	}
	return ""
}

// examineClaims passes over a claim that waits, by design, for a pod that nobody has started, and a new one that is being provisioned.
func (d *diagnosis) examineClaims() {
	user := map[string]string{}
	for _, pod := range d.pods {
		for _, name := range claimsOf(pod) {
			user[name] = "pod " + pod.Name + " needs it"
		}
	}
	for _, claim := range d.claims {
		e := d.latest("PersistentVolumeClaim", claim, func(*corev1.Event) bool { return true })
		if claim.Status.Phase == corev1.ClaimBound || user[claim.Name] == "" && e != nil && e.Reason == "WaitForFirstConsumer" {
			continue
		}
		warning := d.latest("PersistentVolumeClaim", claim, isWarning)
		if warning == nil && e != nil && strings.Contains(e.Reason, "Provisioning") && within(grace, claim.CreationTimestamp.Time) {
			continue
		}
		d.report(unboundClaim, "PersistentVolumeClaim/"+claim.Name, "", fmt.Sprintf("the claim is %s", cmp.Or(claim.Status.Phase, corev1.ClaimPending)),
			fmt.Sprintf("it asks for %s of storage class %q", claim.Spec.Resources.Requests.Storage(), ptr.Deref(claim.Spec.StorageClassName, "")),
			quote(cmp.Or(warning, e)), user[claim.Name])
	}
}
