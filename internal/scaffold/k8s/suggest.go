package k8s

import "belay/internal/scaffold"

// SuggestTag adds the suggestion for an image that the audit would report.
func SuggestTag(out *scaffold.Output, image scaffold.Image) {
	if repository, _, _ := image.Split(); image.Floats() {
		out.Suggest(scaffold.Suggestion{
			Argument: "image", Value: repository + ":1.0.0", Confidence: scaffold.Forced,
			Why: "with latest or no tag, pods can run different code and a rollback changes nothing, which the audit reports as k8s-image-tag",
		})
	}
}

func (o Options) suggest(out *scaffold.Output) {
	SuggestTag(out, o.Image)
	out.SuggestIf(o.Replicas == 1, scaffold.Suggestion{
		Argument: "replicas", Value: 2, Why: "a single pod is down whenever its node is drained",
		Confidence: scaffold.Medium, Cues: []string{"production", "prod", "high availability", "highly available", "zero downtime"},
	})
	out.SuggestIf(o.HealthPath == "", scaffold.Suggestion{
		Argument: "health_path", Value: "/healthz", Why: "a probe that only connects passes while the application hangs",
		Confidence: scaffold.Medium, Cues: []string{"health", "healthz", "probe", "probes", "readiness", "liveness"},
	})
	out.SuggestIf(o.Namespace == "default", scaffold.Suggestion{
		Argument: "namespace", Value: o.Name, Why: "roles and quotas in the default namespace are shared with everything else there",
		Confidence: scaffold.Low, Cues: []string{"namespace", "production", "prod", "staging"},
	})
	out.SuggestIf(len(o.AllowFrom) == 0, scaffold.Suggestion{
		Argument: "allow_from", Value: "gateway,monitoring", Why: "every namespace may connect to the port",
		Confidence: scaffold.Low, Cues: []string{"isolate", "isolated", "internal", "zero trust", "network policy"},
	})
	out.SuggestIf(o.MemoryMiB <= defaultMemoryMiB, scaffold.Suggestion{
		Argument: "memory_mib", Value: 1024, Why: "a pod that passes its memory limit is killed",
		Cues: []string{"java", "jvm", "spring", "kotlin", "memory", "oom"},
	})
	out.SuggestIf(!o.Service, scaffold.Suggestion{
		Argument: "expose_service", Value: true, Why: "the pods have no stable address without a Service",
		Cues: []string{"api", "ingress", "website", "expose"},
	})
	for _, m := range []struct {
		method scaffold.Method
		cues   []string
	}{{scaffold.Kustomize, []string{"kustomize", "overlays"}}, {scaffold.ArgoCD, []string{"argocd", "argo"}}, {scaffold.Flux, []string{"flux", "fluxcd"}}} {
		out.SuggestIf(o.Method == scaffold.Kubectl, scaffold.Suggestion{
			Argument: "deployment_method", Value: m.method, Why: "these manifests have no kustomization in which to set each release's image", Cues: m.cues,
		})
	}
}
