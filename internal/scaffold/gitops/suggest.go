package gitops

import (
	"belay/internal/scaffold"
	"belay/internal/scaffold/k8s"
)

func (o Options) suggest(out *scaffold.Output) {
	if o.Method == ArgoCD && o.hasImage() && !o.lists() {
		k8s.SuggestTag(out, o.Image)
	}
	argo := o.Method == ArgoCD
	out.SuggestIf(o.Repo == sampleRepo, scaffold.Suggestion{
		Argument: "repo", Value: "https://github.com/acme/" + string(o.Name) + ".git", Why: "the default is a sample address, so nothing will sync",
		Category: scaffold.Specificity, Confidence: scaffold.High,
	})
	out.SuggestIf(o.lists(), scaffold.Suggestion{
		Argument: "image", Value: o.Image + ":1.0.0", Why: "without a tag it is only shown on the Application's page, and the manifests choose the release", Confidence: scaffold.Medium,
	})
	out.SuggestIf(o.AnyRepo, scaffold.Suggestion{
		Argument: "allow_any_source_repo", Value: false, Why: "whoever may add an application to the project can deploy from any repository", Confidence: scaffold.Medium,
	})
	out.SuggestIf(argo && !o.AutoSync, scaffold.Suggestion{
		Argument: "auto_sync", Value: true, Why: "a commit is not deployed until someone syncs it",
		Confidence: scaffold.Low, Cues: []string{"automatic", "automatically", "auto", "continuous", "self heal", "drift"},
	})
	out.SuggestIf(!argo && !o.AutoSync, scaffold.Suggestion{
		Argument: "auto_sync", Value: true, Why: "an object deleted from the repository stays in the cluster",
		Confidence: scaffold.Medium, Cues: []string{"prune"},
	})
	out.SuggestIf(argo && !o.Rollouts, scaffold.Suggestion{
		Argument: "rollouts", Value: true, Why: "a Deployment does not pause to try a release on a few pods", Cues: []string{"canary", "progressive", "gradual", "gradually"},
	})
	out.SuggestIf(argo, scaffold.Suggestion{Argument: "method", Value: Flux, Why: "these objects are for Argo CD", Cues: []string{"flux", "fluxcd"}})
	out.SuggestIf(!argo, scaffold.Suggestion{Argument: "method", Value: ArgoCD, Why: "these objects are for Flux", Cues: []string{"argo", "argocd"}})
	out.SuggestIf(!argo && !o.hasImage(), scaffold.Suggestion{
		Argument: "image", Value: "ghcr.io/acme/" + string(o.Name), Why: "Flux can then commit each new release of it", Cues: []string{"image automation", "image updates", "new images"},
	})
	out.SuggestIf(o.Revision == "HEAD", scaffold.Suggestion{
		Argument: "revision", Value: "v1.0.0", Why: "HEAD follows every commit", Cues: []string{"production", "prod", "pin", "pinned"},
	})
}
