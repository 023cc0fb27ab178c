# What reads the generated deployment files and dev containers, and runs the generated unit tests.
# The packages share one node_modules, as in a project. The tests find it by the one program that goes on the PATH.
npm_project() {
  mkdir -p "$1/bin"
  "$tools/nodejs/bin/npm" install --prefix "$1" --silent --ignore-scripts "${@:2}"
  ln -s ../node_modules/.bin/devcontainer "$1/bin/devcontainer"
}
once generated npm_project @devcontainers/cli@0.92.0 \
  @kubernetes-models/argo-cd@4.0.0 @kubernetes-models/argo-rollouts@2.0.0 @kubernetes-models/flux-cd@4.0.0 @kubernetes-models/prometheus-operator@6.0.0 \
  jest@30 @jest/globals@30 @swc/core@1 @swc/jest@0.2 vitest@5 @vitest/coverage-v8@5 mocha@12 c8@12 tsx@4 typescript@7 @types/mocha@10 @types/node@22
once pytest pypi pytest==9.2.0 pytest-cov==7.1.0
debian make
