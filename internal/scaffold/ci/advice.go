package ci

import (
	"fmt"
	"slices"
	"strings"

	"belay/internal/scaffold"
	"belay/internal/scaffold/project"
	"belay/internal/scaffold/versions"
)

// advise adds the notes and suggestions that every pipeline has.
func (p plan) advise(out *scaffold.Output) {
	for _, t := range p.Toolchains {
		out.Notes = append(out.Notes, t.Notes...)
		if t.Dir != "." {
			out.Notes = append(out.Notes, fmt.Sprintf("The %s steps run in %s/, the first such project found.", t.Title, t.Dir))
		}
		if !t.Found && len(p.Managers) == 0 && t.Tool != versions.Go && t.Tool != versions.Rust {
			out.Notes = append(out.Notes, fmt.Sprintf(`No %s project was found here, so the steps use %s. For another, set argument "package_manager".`, t.Title, t.Manager))
		}
	}
	if p.Kubernetes && !p.withApp {
		out.Notes = append(out.Notes, fmt.Sprintf("The pipeline reads k8s/, which must hold a Deployment named %s. generate_k8s_config (belay scaffold k8s) with the method %s writes it.", p.Name, p.Method))
	}
	if p.Deploys && !p.withApp && !p.repo.Folder(".").Has("Dockerfile") {
		out.Notes = append(out.Notes, "The image is built from ./Dockerfile, which generate_dockerfile (belay scaffold dockerfile) writes.")
	}
	if p.Kubernetes && p.Deploys {
		out.Notes = append(out.Notes, "If the image is private, the cluster needs a pull secret.")
	}
	p.suggestLanguages(out)
	p.suggestDeployment(out)
	out.Notes = append(out.Notes, p.repo.Notes...)
}

func (p plan) suggestLanguages(out *scaffold.Output) {
	cues := map[scaffold.Language][]string{
		scaffold.Python: {"python", "django", "flask", "fastapi"}, scaffold.JavaScript: {"javascript", "node", "nodejs"}, scaffold.TypeScript: {"typescript"},
		scaffold.Go: {"golang", "in go", "go service", "go app"}, scaffold.Java: {"java", "spring", "maven", "gradle"}, scaffold.Rust: {"rust", "cargo"},
	}
	present := project.Languages(p.repo.AtRoot())
	for _, l := range scaffold.Core() {
		if slices.Contains(p.Languages, Language(l)) || l == scaffold.JavaScript && slices.Contains(p.Languages, Language(scaffold.TypeScript)) {
			continue
		}
		s := scaffold.Suggestion{
			Argument: "languages", Value: strings.Join(scaffold.Strings(append(slices.Clip(p.Languages), Language(l))), ","),
			Why: fmt.Sprintf("the pipeline has no steps for %s", l), Cues: cues[l],
		}
		if slices.Contains(present, l) {
			s.Why, s.Value = s.Why+", which the project holds", strings.Join(scaffold.Strings(present), ",")
			s.Confidence, s.Category = scaffold.High, scaffold.Completeness
		}
		out.Suggest(s)
	}
}

func (p plan) suggestDeployment(out *scaffold.Output) {
	if p.Image != "" && p.Image.Floats() {
		repository, _, _ := p.Image.Split()
		out.Suggest(scaffold.Suggestion{Argument: "container_image", Value: repository + ":1.0.0", Why: "without a version the image can change under the pipeline", Confidence: scaffold.Forced})
	}
	if p.Name == "my-app" && p.Deploys {
		out.Suggest(scaffold.Suggestion{Argument: "name", Value: "shop", Why: "it names the image and what is deployed", Category: scaffold.Specificity, Confidence: scaffold.Medium})
	}
	if !p.Kubernetes && p.Deploys {
		out.Suggest(scaffold.Suggestion{Argument: "kubernetes", Value: true, Why: "the pipeline deploys to no cluster", Cues: []string{"kubernetes", "k8s", "cluster", "eks", "gke", "aks"}})
	}
	for _, m := range []struct {
		method scaffold.Method
		cues   []string
	}{{scaffold.ArgoCD, []string{"argocd", "argo cd"}}, {scaffold.Flux, []string{"flux", "fluxcd"}}, {scaffold.Kustomize, []string{"kustomize"}}} {
		if p.Kubernetes && p.Method == scaffold.Kubectl {
			out.Suggest(scaffold.Suggestion{Argument: "k8s_method", Value: m.method, Why: "the pipeline uses kubectl alone", Cues: m.cues})
		}
	}
	for _, branch := range []Branch{"master", "develop", "trunk"} {
		if !slices.Contains(p.Branches, branch) {
			out.Suggest(scaffold.Suggestion{Argument: "branches", Value: branch, Why: "the pipeline does not name that branch", Cues: []string{string(branch) + " branch", "on " + string(branch), "from " + string(branch)}})
		}
	}
}
