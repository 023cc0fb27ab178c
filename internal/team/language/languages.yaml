# One row for each language. The fields are described in language.go.
- name: python
  aliases: [py, python3]
  sources: [.py]
  markers: [pyproject.toml, requirements.txt, setup.py]
  tests: ["**/test_*.py", "**/*_test.py", "**/tests.py", "**/{conftest.py,pytest.ini,.pytest.ini,pytest.toml,tox.ini,.coveragerc}"]
  untested: ["**/{__init__,__main__,setup}.py"]
  taken:
    - "{,src/}{array,base64,calendar,code,collections,copy,csv,datetime,decimal,email,enum,fractions,hashlib,html,http,io,json,logging}.py"
    - "{,src/}{math,numbers,operator,os,pytest,queue,random,re,secrets,socket,statistics,string,sys,time,token,types,typing,unittest,uuid}.py"
  unit: tests/test_{flat}.py
  integration: tests/test_integration{tag}.py
  declares: '(?m)^\s*(?:async )?def (test\w*)'
  parameters: "["
  imports: import it, as in `from {module} import ...`.
  image: docker.io/library/python:3.13
  tools:
    - {program: python3, home: [-I, -c, "import sys; print(sys.base_prefix)"]}
  addresses:
    PIP_INDEX_URL: [python3, -I, -m, pip, config, get, global.index-url]
    PIP_EXTRA_INDEX_URL: [python3, -I, -m, pip, config, get, global.extra-index-url]
    PIP_TRUSTED_HOST: [python3, -I, -m, pip, config, get, global.trusted-host]
    PIP_CERT: [python3, -I, -m, pip, config, get, global.cert]
  manifests: ["requirements*.txt", pyproject.toml]
  shared: true
  loose: {"requirements*.txt": '(?m)^[A-Za-z][\w.\[\],-]* *(?:[<>~!].*)?$'}
  # Wheels only: building a source package would run its code.
  install: |
    python3 -I -m venv --clear "$BELAY_DEPS/venv"
    printf '%s\n' "$BELAY_REQUIREMENTS" >"$TMPDIR/requirements.txt"
    "$BELAY_DEPS/venv/bin/python" -I -m pip install -q --disable-pip-version-check --no-input --only-binary :all: -r "$TMPDIR/requirements.txt" pytest pytest-cov
  setup: |
    export PATH="$BELAY_DEPS/venv/bin:$PATH" PYTHONPYCACHEPREFIX="$BELAY_CACHE/python" COVERAGE_FILE="$TMPDIR/coverage"
  build: |
    [ $# = 0 ] || python -I -m py_compile "$@"
  advice: Put modules at the top of the project. List third-party packages in requirements.txt, pinned with ==.
  runners:
    # pytest is imported before the project is on the path, so that no file of the project can stand in for it.
    - advice: Use pytest, with plain assert statements. The project's top folder and src are on the import path.
      script: |
        python -I -B -c 'import os, sys, pytest, pytest_cov.plugin; sys.path[:0] = [os.getcwd(), os.path.abspath("src")]; sys.exit(pytest.main())' \
          -q --tb=short -p no:cacheprovider --junitxml="$BELAY_REPORTS/junit.xml" --cov=. --cov-report="lcov:$BELAY_REPORTS/lcov.info"
  unseen: [pyproject.toml]
  starter:
    .gitignore: "__pycache__/\n.venv/\n.coverage\n.env\n"
    pyproject.toml: |
      [project]
      name = "app"
      version = "0.1.0"
      requires-python = ">=3.10"

      [tool.setuptools]
      py-modules = []

      [tool.pytest.ini_options]
      pythonpath = [".", "src"]

- &node
  name: javascript
  aliases: [js, node, nodejs]
  sources: [.js, .mjs, .cjs, .jsx]
  markers: [package.json]
  tests: ["**/*.{test,spec}.*", "**/{__tests__,__snapshots__,__mocks__}/**", "**/{jest,vitest}.{config,setup,workspace}.*"]
  untested: ["**/*.config.*", "**/*.d.ts", "**/.*"]
  unit: test/{flat}.test.js
  integration: test/integration{tag}.test.js
  declares: '\b(?:test|it)\(\s*[''"`]([^''"`\\$%\n]+)'
  imports: import it from '{relative}'.
  uncovered: Add c8 to the project, or for Vitest its coverage-v8 package.
  image: docker.io/library/node:22
  tools:
    - {program: node, home: [-p, "path.dirname(path.dirname(process.execPath))"]}
  addresses:
    NPM_CONFIG_REGISTRY: [npm, config, get, registry]
    NPM_CONFIG_CAFILE: [npm, config, get, cafile]
  manifests: [package.json]
  locks: [package-lock.json]
  # node_modules is removed first, since the tests could write to it.
  install: |
    rm -rf node_modules
    [ -f package.json ] || exit 0
    if [ -f yarn.lock ] || [ -f pnpm-lock.yaml ]; then export NPM_CONFIG_PACKAGE_LOCK=false; fi
    npm install --ignore-scripts --git=false --no-audit --no-fund --no-update-notifier --loglevel=error --omit-lockfile-registry-resolved --cache "$BELAY_DEPS/npm"
  setup: |
    export PATH="$PATH:$PWD/node_modules/.bin"
  build: |
    for file; do case $file in *.jsx) ;; *) node --check "$file" ;; esac; done
  advice: Put the code in src, as ES modules whose imports end in .js. Export what tests need.
  runners:
    - &vitest
      needs: {package.json: '"vitest"'}
      advice: Use vitest.
      script: |
        [ ! -d node_modules/@vitest/coverage-v8 ] || coverage="--coverage.enabled --coverage.reporter=lcovonly --coverage.reportsDirectory=$BELAY_REPORTS/coverage"
        vitest run --reporter=default --reporter=junit --outputFile.junit="$BELAY_REPORTS/junit.xml" $coverage
    - &jest
      needs: {package.json: '"jest"'}
      advice: Use jest.
      script: |
        jest --ci --json --outputFile="$BELAY_REPORTS/jest.json" --coverage --coverageReporters=lcovonly --coverageDirectory="$BELAY_REPORTS" --cacheDirectory="$BELAY_CACHE/jest"
    - advice: "Use Node's own runner: import { test } from 'node:test' and assert from 'node:assert/strict'. There is no expect."
      script: |
        node --test --experimental-test-coverage --test-reporter=spec --test-reporter-destination=stdout \
          --test-reporter=junit --test-reporter-destination="$BELAY_REPORTS/junit.xml" --test-reporter=lcov --test-reporter-destination="$BELAY_REPORTS/lcov.info"
  starter:
    .gitignore: "node_modules/\n.env\n"
    package.json: |
      {
        "name": "app",
        "version": "0.1.0",
        "private": true,
        "type": "module",
        "scripts": {"test": "node --test"}
      }

- <<: *node
  name: typescript
  aliases: [ts]
  sources: [.ts, .mts, .cts, .tsx]
  markers: [tsconfig.json]
  unit: test/{flat}.test.ts
  integration: test/integration{tag}.test.ts
  build: |
    [ ! -f tsconfig.json ] || tsc --noEmit --pretty false
  build_first: true
  runners:
    - *vitest
    - *jest
    - advice: "Use Node's own runner: import { test } from 'node:test' and assert from 'node:assert/strict'. There is no expect."
      script: |
        find . -name node_modules -prune -o \( -name '*.test.ts' -o -name '*.spec.ts' \) -print0 >"$TMPDIR/tests"
        [ ! -x node_modules/.bin/c8 ] || coverage="c8 --reporter=lcovonly --reports-dir=$BELAY_REPORTS --temp-directory=$TMPDIR/c8"
        $coverage xargs -0 node --import tsx --test --test-reporter=spec --test-reporter-destination=stdout \
          --test-reporter=junit --test-reporter-destination="$BELAY_REPORTS/junit.xml" <"$TMPDIR/tests"
  starter:
    .gitignore: "node_modules/\ndist/\n.env\n"
    package.json: |
      {
        "name": "app",
        "version": "0.1.0",
        "private": true,
        "type": "module",
        "scripts": {"build": "tsc", "test": "c8 node --import tsx --test test/*.test.ts"},
        "devDependencies": {"@types/node": "^22", "c8": "^10", "tsx": "^4", "typescript": "^5"}
      }
    tsconfig.json: |
      {
        "compilerOptions": {"target": "ES2022", "module": "NodeNext", "strict": true, "skipLibCheck": true, "outDir": "dist"},
        "include": ["src"]
      }

- name: go
  aliases: [golang]
  sources: [.go]
  markers: [go.mod]
  tests: ["**/*_test.go"]
  unit: "{dir}/{name}_test.go"
  integration: "{dir}/integration{tag}_test.go"
  declares: '(?m)^func (Test\w*)\(\w+ \*testing\.T\)'
  parameters: /
  image: docker.io/library/golang:1.26
  tools:
    - {program: go, home: [env, GOROOT]}
  addresses:
    GOPROXY: [go, env, GOPROXY]
    GOSUMDB: [go, env, GOSUMDB]
    GONOSUMDB: [go, env, GONOSUMDB]
    GONOPROXY: [go, env, GONOPROXY]
  manifests: [go.mod, "**/*.go"]
  locks: [go.mod, go.sum]
  install: |
    GOTOOLCHAIN=local GOFLAGS=-modcacherw GOPATH="$BELAY_DEPS/go" go get -t ./...
  setup: |
    export GOTOOLCHAIN=local GOPROXY=off GOFLAGS=-buildvcs=false GOPATH="$BELAY_DEPS/go" GOCACHE="$BELAY_CACHE/go"
  build: go build -o /dev/null ./...
  warm: |
    go mod init warm
    printf 'package warm\nfunc F() {}\n' >warm.go
    printf 'package warm\nimport "testing"\nfunc TestF(*testing.T) { F() }\n' >warm_test.go
    go test -cover ./...
  advice: The module is named app. All files in one folder share one package name.
  runners:
    - advice: Use package testing, in the same package as the code. Give tests names that no other file uses.
      script: go test -v -count=1 -coverpkg=./... -coverprofile="$BELAY_REPORTS/cover.out" ./...
  starter:
    .gitignore: "/app\n.env\n"
    go.mod: "module app\n\ngo 1.22\n"

- name: rust
  aliases: [rs]
  sources: [.rs]
  markers: [Cargo.toml]
  tests: ["**/tests.rs"]
  untested: ["**/build.rs", "**/{benches,examples}/**"]
  inline: '(?m)^#\[cfg\(test\)\]\s*mod \w+ \{'
  unit: tests/{flat}_test.rs
  integration: tests/integration{tag}.rs
  declares: '#\[(?:\w+::)?test\]\s*(?:#\[.*\]\s*)*(?:async )?fn (\w+)'
  uncovered: Run `rustup component add llvm-tools` on the worker.
  image: docker.io/library/rust:1
  tools:
    - {program: rustc, home: [--print, sysroot]}
    - {program: cc}
    - {program: llvm-cov, optional: true}
  manifests: ["**/Cargo.toml"]
  locks: [Cargo.lock]
  install: |
    export CARGO_HOME="$BELAY_DEPS/cargo"
    mkdir -p "$CARGO_HOME"
    printf '%s\n' "$BELAY_CARGO_CONFIG" >"$CARGO_HOME/config.toml"
    cargo fetch --quiet
  setup: |
    export CARGO_HOME="$BELAY_DEPS/cargo" CARGO_TARGET_DIR="$BELAY_CACHE/target" CARGO_NET_OFFLINE=true
  build: cargo check --quiet
  advice: The crate is named app. Put the logic in src/lib.rs and its modules, as public items.
  runners:
    # Coverage needs LLVM's tools in the compiler's own version: rustup component add llvm-tools.
    - advice: "Write #[test] functions that use the crate's public items by the crate's name. Run a binary through env!(\"CARGO_BIN_EXE_<name>\")."
      script: |
        PATH="$(rustc --print target-libdir)/../bin:$PATH"
        llvm-cov --version 2>/dev/null | grep -q "version $(rustc -vV | sed -n 's/^LLVM version: \([0-9]*\).*/\1/p')\." || exec cargo test --no-fail-fast
        export RUSTFLAGS="-C instrument-coverage" LLVM_PROFILE_FILE="$TMPDIR/%p-%m.profraw"
        cargo test --no-fail-fast
        programs=$(cargo test --no-run --message-format=json 2>/dev/null | sed -n 's/.*"executable":"\([^"]*\)".*/--object=\1/p')
        llvm-profdata merge -o "$TMPDIR/all.profdata" "$TMPDIR"/*.profraw &&
          llvm-cov export --format=lcov --instr-profile="$TMPDIR/all.profdata" $programs >"$BELAY_REPORTS/lcov.info" || true
  starter:
    .gitignore: "/target\n.env\n"
    Cargo.toml: |
      [package]
      name = "app"
      version = "0.1.0"
      edition = "2021"

      [dependencies]

- name: java
  sources: [.java]
  markers: [pom.xml]
  untested: ["**/{module,package}-info.java"]
  unit: "{test_dir}/{name}Test.java"
  integration: "{test_dir}/Integration{tag}Test.java"
  declares: '@(?:Test|ParameterizedTest)\b[^{]*?(?:\{[^{}]*\}[^{]*?)?void (\w+)'
  parameters: "([{"
  image: docker.io/library/maven:3-eclipse-temurin-21
  tools:
    - {program: javac}
    - {program: mvn}
  manifests: ["**/pom.xml", ".mvn/**"]
  shared: true
  loose: {"**/pom.xml": '<version>\s*(?:[\[(]|LATEST|RELEASE)'}
  # No phase of the build runs here. Surefire picks its provider only when it runs, so those are fetched by name,
  # as is the old plexus-utils that Maven 3.8 adds to its plugins.
  install: |
    printf '%s\n' "$BELAY_MAVEN_SETTINGS" >"$BELAY_DEPS/settings.xml"
    repository=$BELAY_DEPS/maven
    maven() { MAVEN_OPTS="-XX:TieredStopAtLevel=1 -Duser.home=$TMPDIR" mvn -B -q -s "$BELAY_DEPS/settings.xml" -Dmaven.repo.local="$repository" "$@"; }
    plugin=org.apache.maven.plugins:maven-dependency-plugin:3.8.1
    maven -DexcludeArtifactIds=maven-site-plugin,maven-deploy-plugin,maven-install-plugin \
      $plugin:resolve $plugin:resolve-plugins org.jacoco:jacoco-maven-plugin:0.8.13:help $plugin:get -Dartifact=org.jacoco:org.jacoco.agent:0.8.13:jar:runtime
    fetch() { maven $plugin:get -Dartifact="$1"; }
    fetch org.codehaus.plexus:plexus-utils:1.1
    versions() { for jar in "$repository/$1"/*/*.jar; do [ ! -f "$jar" ] || basename "${jar%/*}"; done; }
    [ -z "$(versions org/junit/platform/junit-platform-engine)" ] || provider=junit-platform
    for version in $(versions org/apache/maven/plugins/maven-surefire-plugin); do
      fetch "org.apache.maven.surefire:surefire-${provider:-junit4}:$version"
    done
    for version in $(versions org/junit/platform/junit-platform-engine); do
      fetch "org.junit.platform:junit-platform-launcher:$version"
    done
  setup: |
    export MAVEN_OPTS="-XX:TieredStopAtLevel=1 -Duser.home=$TMPDIR -Dmaven.repo.local=$BELAY_DEPS/maven"
    mvn() { command mvn -B -o -s "$BELAY_DEPS/settings.xml" "$@"; }
  build: mvn -q compile
  advice: Use Maven's layout, with the code in src/main/java/app and in package app.
  runners:
    - advice: Use JUnit, in the version that pom.xml names, and the package of the class under test.
      script: |
        trap 'find . -path "*/target/*" \( -name "TEST-*.xml" -o -name jacoco.xml \) | while read -r file; do n=$((n+1)); cp "$file" "$BELAY_REPORTS/$n-${file##*/}"; done' EXIT
        mvn -q org.jacoco:jacoco-maven-plugin:0.8.13:prepare-agent test org.jacoco:jacoco-maven-plugin:0.8.13:report
  starter:
    .gitignore: "target/\n.env\n"
    pom.xml: |
      <project xmlns="http://maven.apache.org/POM/4.0.0">
        <modelVersion>4.0.0</modelVersion>
        <groupId>app</groupId>
        <artifactId>app</artifactId>
        <version>0.1.0</version>
        <properties>
          <maven.compiler.release>17</maven.compiler.release>
          <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
        </properties>
        <dependencies>
          <dependency>
            <groupId>org.junit.jupiter</groupId>
            <artifactId>junit-jupiter</artifactId>
            <version>5.11.4</version>
            <scope>test</scope>
          </dependency>
        </dependencies>
        <build>
          <plugins>
            <plugin>
              <artifactId>maven-resources-plugin</artifactId>
              <version>3.3.1</version>
            </plugin>
            <plugin>
              <artifactId>maven-compiler-plugin</artifactId>
              <version>3.13.0</version>
            </plugin>
            <plugin>
              <artifactId>maven-surefire-plugin</artifactId>
              <version>3.5.2</version>
            </plugin>
          </plugins>
        </build>
      </project>
