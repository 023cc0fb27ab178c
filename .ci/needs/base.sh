# The linter, the audit's peers, and what several lists share.
debian prometheus prometheus-alertmanager chromium fonts-dejavu-core groovy
once checks conda golangci-lint=2.12 trivy=0.70 actionlint=1.7 zizmor=1.23 kustomize=5.8 kubernetes-helm=4.2 nvim=0.12 pre-commit=4 check-jsonschema=0.35
once kube conda kubernetes-server=1.34.3 kubernetes-client etcd
once tofu conda opentofu=1.11 terraform-provider-aws=6.46 terraform-provider-azurerm=4.74 terraform-provider-google=7.33
once scanners pypi checkov==3.4.5
once nodejs conda nodejs=22
PATH=$tools/nodejs/bin:$PATH
once schemas npm_packages @microsoft/jest-sarif@1.0.0-beta.0
