//go:build integration

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"belay/internal/live/kube/kubetest"
)

// standIns replace the programs that would leave the machine. Docker and Argo CD only record their arguments.
func standIns() map[string]string {
	const record = "#!/bin/sh\necho \"$(basename \"$0\") $*\" >>\"$RUNNER_TEMP/calls\"\n"
	return map[string]string{
		"docker": record, "argocd": record,
		"curl": `#!/bin/sh
for url; do [ "$previous" = -o ] && to=$url; previous=$url; done
case $url in
  https://dl.k8s.io/release/v1.*.*/bin/linux/a??64/kubectl) cp "$(command -v kubectl)" "$to" ;;
  */kubectl.sha256) sha256sum <"$(command -v kubectl)" | cut -c-64 ;;
  https://argocd.example.com/download/argocd-linux-a??64) cp "$(dirname "$0")/argocd" "$to" ;;
  *) exit 22 ;;
esac
`,
	}
}

// runDeployJob runs the workflow's deploy job as a runner would, and returns what the stand-ins recorded.
func runDeployJob(p *project, kubeconfig string) string {
	r := newRunner(p, false)
	for name, script := range standIns() {
		must(p.t, os.WriteFile(filepath.Join(p.home, name), []byte(script), 0o755))
	}
	r.vars = append(r.vars, "PATH="+p.home+":"+os.Getenv("PATH"), "HOME="+p.home, "RUNNER_TEMP="+p.home, "GITHUB_OUTPUT="+p.path("output"),
		"GITHUB_SHA=0123456789012345678901234567890123456789", "GITHUB_REPOSITORY_OWNER=Acme")
	contexts := map[string]string{
		"secrets.KUBECONFIG": kubeconfig, "secrets.ARGOCD_SERVER": "argocd.example.com", "secrets.ARGOCD_USERNAME": "ci", "secrets.ARGOCD_PASSWORD": "$(id)",
		"vars.REGISTRY_USERNAME || github.repository_owner": "Acme",
	}
	for _, step := range workflowJobs(p.t, p.read(".github/workflows/hello-complete.yml"))["deploy"].Steps {
		var vars []string
		for name, expression := range step.Env {
			vars = append(vars, name+"="+contexts[strings.Trim(expression, "${} ")])
		}
		r.mustRun(p.dir, step.Run, vars...)
		if step.ID == "image" {
			contexts["steps.image.outputs.name"] = strings.TrimSpace(strings.TrimPrefix(p.read("output"), "name="))
		}
	}
	calls, err := os.ReadFile(filepath.Join(p.home, "calls"))
	must(p.t, err)
	return string(calls)
}

// reportHealthy plays a controller: it gives an object a status for its newest generation, until the test ends.
func reportHealthy(t *testing.T, cluster *kubetest.Cluster, path, status string) {
	go func() {
		for ; t.Context().Err() == nil; time.Sleep(200 * time.Millisecond) {
			_, _ = cluster.Do(http.MethodPatch, path+"/status", `{"status": `+status+`}`) // it fails until the object exists
		}
	}()
}

const fluxKustomizations = `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "kustomizations.kustomize.toolkit.fluxcd.io"},
"spec": {"group": "kustomize.toolkit.fluxcd.io", "scope": "Namespaced", "names": {"kind": "Kustomization", "plural": "kustomizations"},
"versions": [{"name": "v1", "served": true, "storage": true, "subresources": {"status": {}}, "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}`

func TestPipelinesDeployTheImageOfTheirCommit(t *testing.T) {
	t.Parallel()
	const repository, commit = "ghcr.io/acme/hello", "0123456789012345678901234567890123456789"
	cluster := kubetest.Start(t)
	kubeconfig, err := os.ReadFile(cluster.Admin)
	must(t, err)
	kubectl := func(t *testing.T, args ...string) string {
		out, err := cluster.Kubectl(cluster.Admin, "", args...)
		must(t, err)
		return out
	}
	kit := func(t *testing.T, method string) *project {
		p := helloProject(t, "go")
		p.scaffold("all", "--k8s-method", method, "--namespace", method, "--repo", "https://github.com/Acme/hello.git")
		return p
	}
	for namespace, methods := range map[string]struct{ pipeline, manifests string }{"kubectl": {"kubectl", "kubectl"}, "kustomize": {"kustomize", "kustomize"}, "mixed": {"kubectl", "kustomize"}} {
		t.Run(namespace, func(t *testing.T) {
			p := kit(t, methods.pipeline)
			p.scaffold("all", "--k8s-method", methods.manifests, "--namespace", namespace, "--skip", "ci", "--force")
			kubectl(t, "create", "namespace", namespace)
			kubectl(t, "label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
			reportHealthy(t, cluster, "/apis/apps/v1/namespaces/"+namespace+"/deployments/hello", `{"observedGeneration": 1, "replicas": 2, "updatedReplicas": 2, "readyReplicas": 2, "availableReplicas": 2}`)
			contains(t, runDeployJob(p, string(kubeconfig)), "docker push "+repository+":"+commit)
			deployed := kubectl(t, "get", "deployment/hello", "-n", namespace, "-o", "jsonpath={..containers[0].image} {..containerPort}")
			equal(t, "image and port", deployed, repository+":"+commit+" 9090")
		})
	}
	t.Run("flux", func(t *testing.T) {
		p := kit(t, "flux")
		must(t, cluster.Apply(fluxKustomizations))
		kubectl(t, "wait", "--for", "condition=Established", "crd", "--all")
		kubectl(t, "create", "namespace", "flux-system")
		must(t, cluster.Apply(p.read("flux/kustomization.yaml")))
		reportHealthy(t, cluster, "/apis/kustomize.toolkit.fluxcd.io/v1/namespaces/flux-system/kustomizations/hello", `{"observedGeneration": 2, "conditions": [{"type": "Ready", "status": "True"}]}`)
		runDeployJob(p, string(kubeconfig))
		images := kubectl(t, "get", "kustomization/hello", "-n", "flux-system", "-o", "jsonpath={.spec.images}")
		equal(t, "images", images, fmt.Sprintf(`[{"name":%q,"newName":%[1]q,"newTag":%q}]`, repository, commit))
	})
	t.Run("argocd", func(t *testing.T) {
		calls := runDeployJob(kit(t, "argocd"), "")
		contains(t, calls, "argocd login argocd.example.com --username ci --password $(id)\n", "argocd app set hello --kustomize-image "+repository+"="+repository+":"+commit, "argocd app sync hello")
	})
}
