package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
)

// withOnePod gives the project a kubeconfig, for a server at which every namespace holds one pod.
func (p *project) withOnePod() *project {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"apiVersion": "v1", "kind": "PodList", "gitVersion": "v1.34.3", "items": [{"metadata": {"name": "cart-0"}}]}`)
	}))
	p.t.Cleanup(server.Close)
	p.write("kubeconfig", fmt.Sprintf("\ufeffcurrent-context: lab\r\ncontexts: [{name: lab, context: {cluster: c}}]\r\nclusters: [{name: c, cluster: {server: %q}}]\r\n", server.URL))
	p.env = []string{"KUBECONFIG=" + p.path("kubeconfig")}
	return p
}

func TestNamespaceAllowlistBindsServeAndCall(t *testing.T) {
	p := newProject(t, nil).withOnePod()
	kubeconfig := p.env[0]
	for _, c := range []struct{ variable, flag, want string }{
		{"", "", "cart-0"},
		{"", "--namespaces=shop,bank", "cart-0"},
		{"", "--namespaces=shop", `namespace "bank" is not allowed`},
		{" Shop , web,", "", "--namespaces shop,web"},
		{"shop", "--namespaces=bank", "cart-0"},
	} {
		p.env = []string{kubeconfig, "BELAY_NAMESPACES=" + c.variable}
		flags := strings.Fields("--toolsets=k8s " + c.flag)
		text, _ := call(t, p.serve(flags...), "list_pods", `{"namespace": "bank"}`)
		out := p.belay(append([]string{"call", "list_pods", `{"namespace": "bank"}`}, flags...)...)
		contains(t, text, c.want)
		equal(t, "from the shell", out.stdout+out.stderr, text+"\n")
	}
	for flag, want := range map[string]string{"--namespaces=": "names no namespace", "--namespaces=team-*": "not the name of a namespace"} {
		out := p.belay("serve", flag)
		equal(t, flag, out.status, 2)
		contains(t, out.stderr, want)
	}
}

func TestClusterIsProbedOnlyOnceConfigured(t *testing.T) {
	p := newProject(t, nil)
	if out := p.belay("doctor").stdout; strings.Contains(out, "k8s") {
		t.Errorf("without a kubeconfig: %s", out)
	}
	contains(t, p.belay("call", "list_pods").stderr, "no cluster is configured: set KUBECONFIG")
	contains(t, p.withOnePod().belay("doctor").stdout, "Kubernetes v1.34.3 in context lab")
}

func TestShippedRolePassesTheAudit(t *testing.T) {
	out := newProject(t, nil).belay("audit", "--fail-on=low", "--fail-on-unchecked", must2(filepath.Abs("../deploy/rbac")))
	equal(t, out.stdout, out.status, 0)
}
