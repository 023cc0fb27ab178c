version: "2"
run:
  build-tags: [integration]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, forbidigo, gochecknoinits, gocritic, misspell, nilerr, nolintlint, unconvert, unparam, usestdlibvars]
  settings:
    forbidigo:
      forbid:
        - {pattern: '^(os\.Exit|log\.Fatal.*)$', msg: only main exits}
        - {pattern: '^os\.Chdir$', msg: the server shares one working directory}
        - {pattern: '^fmt\.Print.*$', msg: stdout may be the protocol; write to the writer you are given}
        - {pattern: '^[tb]\.Skip.*$', msg: put the test behind the integration tag}
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        programs:
          files: ["**/internal/**", "!**/bench/**", "!**/internal/proc/**", "!**/kubetest/**", "!$test"]
          deny:
            - {pkg: os/exec, desc: only proc starts programs}
        languages:
          files: ["**/internal/audit/*/**", "!**/tftest/**", "!$test"]
          deny:
            - {pkg: os$, desc: languages read through the workspace}
            - {pkg: net/http, desc: an audit opens no sockets}
            - {pkg: belay/internal/proc, desc: an audit starts no programs}
        kafka:
          files: ["**/internal/**", "!**/internal/live/kafka/**", "!$test"]
          deny:
            - {pkg: github.com/twmb/franz-go, desc: only live/kafka talks to Kafka}
        promql:
          files: ["**/internal/**", "!**/internal/audit/prom/**", "!**/internal/live/{prom,grafana}/**", "!$test"]
          deny:
            - {pkg: github.com/prometheus/prometheus, desc: parse PromQL through audit/prom}
        base:
          files: ["**/internal/{config,guard,proc,rule,secret,tool,tree,workspace}/**", "!**/ruletest/**", "!$test"]
          deny:
            - {pkg: belay/internal/audit, desc: imports go downward}
        features:
          files: ["**/internal/**", "!**/internal/{cli,server,lsp,setup,doctor,catalog}/**", "!$test"]
          deny:
            - {pkg: belay/internal/cli, desc: imports go downward}
            - {pkg: belay/internal/server, desc: imports go downward}
            - {pkg: belay/internal/catalog, desc: imports go downward}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: '(^|/)main\.go$', linters: [forbidigo]}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
