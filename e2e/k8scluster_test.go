//go:build integration

package e2e

import (
	"regexp"
	"testing"

	"belay/internal/live/kube/kubetest"
)

func TestK8sExamplesRunOnARealAPIServer(t *testing.T) {
	c := kubetest.Start(t)
	must(t, c.Apply(`apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, namespace: shop}
spec:
  selector: {matchLabels: &labels {app: cart}}
  template: {metadata: {labels: *labels}, spec: {containers: [{name: app, image: "cart:1"}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: cart-0, namespace: shop, labels: {app: cart}}
spec: {nodeName: `+kubetest.Node+`, containers: [{name: app, image: "cart:1"}]}
---
apiVersion: v1
kind: Event
metadata: {name: e, namespace: shop}
involvedObject: {kind: Pod, name: cart-0, namespace: shop}
type: Warning
reason: FailedMount`))
	c.SetLog("shop", "cart-0", "app", false, "started\nerror: the cart is full\n")
	p := newProject(t, nil)
	p.env = []string{"KUBECONFIG=" + c.Admin}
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
