package e2e

import (
	"strings"
	"testing"
)

func TestLinesThatEndInCRAreAudited(t *testing.T) {
	const pod = "# A pod.\napiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  hostPID: true\n  containers: [{name: a, image: a}]\n"
	saved := strings.ReplaceAll(pod, "\n", "\r")
	p := newProject(t, map[string]string{"pod.yaml": saved})
	equal(t, "findings", p.audit().places("k8s-host-namespace"), []string{"pod.yaml:6"})
	out := p.belay("audit", "--fix", "--unsafe-fixes")
	contains(t, out.stdout+out.stderr, "end in CR alone")
	equal(t, "the file", p.read("pod.yaml"), saved)
}

func TestYAMLErrorsNameInvisibleCharacters(t *testing.T) {
	for text, cause := range map[string]string{
		"rules:\n\tk8s-pdb: off\n":                  "line 2 is indented with a tab",
		"version:\u00a01\nrules:\n  k8s-pdb: off\n": "line 1 has a no-break space",
	} {
		contains(t, newProject(t, map[string]string{".belay.yaml": text}).belay("audit").stderr, cause)
	}
}

func TestAProjectIsFoundHoweverItsAccentsAreComposed(t *testing.T) {
	p := newProject(t, map[string]string{"main.tf": publicDatabase, "registry.json": `{"projects": [{"name": "Cafe\u0301", "path": "."}]}`})
	equal(t, "findings", len(p.audit("--registry", "registry.json", "--project", "caf\u00e9").places(rdsPublic)), 1)
}
