//go:build integration

package e2e

import (
	"regexp"
	"testing"
)

func TestK8sExamplesRunOnARealAPIServer(t *testing.T) {
	p := newProject(t, nil)
	stageCluster(p)
	session := p.serve("--toolsets=k8s", "--read-only")
	ages := regexp.MustCompile(`"age":"\w*"|\w+ ago`)
	for _, tool := range declared(t, []string{"k8s"}) {
		text, result := call(t, session, tool.Name, tool.Example)
		if contains(t, text, "cart"); result.IsError {
			t.Errorf("%s: %s", tool.Name, text)
		}
		out := p.belay("call", tool.Name, tool.Example)
		equal(t, tool.Name, ages.ReplaceAllString(out.stdout+out.stderr, ""), ages.ReplaceAllString(text, "")+"\n")
	}
}
