package e2e

import (
	"strings"
	"testing"
)

func TestDeployAndDevKindsTakeTheUpstreamFlags(t *testing.T) {
	p := newProject(t, map[string]string{"go.mod": "module shop\n", "shop.go": "package shop\n"})
	for _, c := range []struct{ command, file, part string }{
		{"k8s --name shop --image ghcr.io/acme/shop:1.4.2 --namespace shop --deployment-method argocd --no-expose-service", "k8s/kustomization.yaml", "networkpolicy.yaml"},
		{"argocd --name shop --method argocd --repo https://git.example/acme/shop.git --revision main --path k8s --namespace shop --project retail " +
			"--server https://k8s.example --auto-sync --rollouts --allow-any-source-repo --output-dir ops", "ops/argocd/rollout.yaml", "workloadRef"},
		{"argocd --name shop --method flux --namespace shop --image ghcr.io/acme/shop", "flux/image-update-automation.yaml", "ghcr.io/acme/shop"},
		{"sre --name shop --team retail --namespace shop --slo-type latency --slo-target 99.5 --latency-threshold 0.25 --slack-channel #shop --pagerduty-key k --output-dir slo",
			"slo/alertmanager-config.yaml", "retail-pagerduty"},
		{"devcontainer --languages go,java --cicd-tools helm --kubernetes-tools flux --build-tools maven --code-analysis pmd --devops-tools grafana " +
			"--python-version 3.13 --java-version 25 --node-version 24 --go-version 1.26 --output-dir box", "box/.devcontainer/devcontainer.json", `"version": "25"`},
		{"unittest --name shop --languages go,typescript --framework mocha --no-coverage", "shop_test.go", "package shop\n"},
	} {
		if out := p.belay(strings.Fields("scaffold " + c.command)...); out.status != 0 {
			t.Fatalf("%s: %s", c.command, out.stderr)
		}
		contains(t, p.read(c.file), c.part)
	}
	result := p.audit()
	equal(t, "findings", result.Findings, []finding{})
	equal(t, "unchecked", len(result.Unchecked), 0)
}
