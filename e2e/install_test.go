//go:build integration && linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/tools/go/packages"
)

// shell runs a script with the developer's own environment, which has Go's caches.
func shell(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	cmd := exec.Command("bash", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// asOrdinaryUser runs a program, as nobody if the tests run as root.
func asOrdinaryUser(p *project, program string, args ...string) string {
	cmd := p.command(program, args...)
	if os.Getuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	}
	out, err := cmd.Output()
	if cmd.ProcessState == nil {
		p.t.Fatal(err)
	}
	return string(out)
}

func TestEveryWayToInstallGivesAWorkingBelay(t *testing.T) {
	work, user := t.TempDir(), newProject(t, map[string]string{
		"main.tf": "resource \"aws_db_instance\" \"a\" {\n  publicly_accessible = true\n}\n",
		"app.py":  "import requests\nrequests.get('https://example.com', verify=False, timeout=5)\n",
	})
	for _, dir := range []string{filepath.Dir(work), work, user.dir} {
		must(t, os.Chmod(dir, 0o755))
	}
	// The origin holds the work tree as it is, committed or not.
	shell(t, "..", `mkdir "$W/origin"; git ls-files -zco --exclude-standard | tar -c --null --ignore-failed-read -T - | tar -x -C "$W/origin"
		cd "$W/origin"; git init -q; git add -A; git -c user.name=test -c user.email=test@example.com commit -qm all; git tag v1.2.3-rc.1
		git clone -q "file://$W/origin" "$W/clone"`, "W="+work)
	clone, name := filepath.Join(work, "clone"), "belay_1.2.3-rc.1_linux_"+runtime.GOARCH
	// Without -trimpath the dependencies are already compiled.
	shell(t, clone, `scripts/release ../dist -trimpath=false; GOBIN="$PWD/../bin" go install ./cmd/belay`, "GOFLAGS=-buildvcs=auto")
	fields := shell(t, work, `(cd dist; sha256sum -c checksums.txt); tar -xzf dist/*.tar.gz; dpkg-deb -x dist/*.deb deb; dpkg-deb -f dist/*.deb`)
	contains(t, fields, ".tar.gz: OK", ".deb: OK", "Version: 1.2.3~rc.1\n", "Depends: libc6 (>= 2.")

	notices := shell(t, work, "cat "+name+"/THIRD-PARTY-NOTICES.txt")
	contains(t, notices, "Mozilla Public License", "endoflife.date contributors", "The Go Authors", "From botocore", "ICU 58 and later")
	equal(t, "the .deb's notices", shell(t, work, "cat deb/usr/share/doc/belay/copyright") == notices, true)
	equal(t, "files that others may write", shell(t, work, "find deb/usr "+name+" -perm /022"), "")
	for dep := range strings.Lines(shell(t, work, `go version -m bin/belay | awk '$1 == "dep" { print $2 "@" $3 }'`)) {
		contains(t, notices, "== "+strings.TrimSpace(dep)+" ==")
	}

	must(t, os.WriteFile(filepath.Join(clone, "README.md"), nil, 0o644))
	contains(t, shell(t, clone, `! scripts/release ../dist -trimpath=false`), "commit the changes")

	must(t, os.RemoveAll(clone))
	for _, program := range []string{name + "/belay", "deb/usr/bin/belay", "bin/belay"} {
		program = filepath.Join(work, program)
		equal(t, program, asOrdinaryUser(user, program, "version"), fmt.Sprintf("belay v1.2.3-rc.1 (%s, linux/%s)\n", runtime.Version(), runtime.GOARCH))
		r := decode[report](t, asOrdinaryUser(user, program, "audit", "--format", "json"))
		equal(t, program, append(r.places("tf-aws-rds-public"), r.places("py-tls-verify")...), []string{"main.tf:2", "app.py:2"})
	}
}

// The type checker reads the source, which spares a cold build for each system.
func TestTheCodeCompilesForOtherSystems(t *testing.T) {
	for _, system := range []string{"darwin", "windows"} {
		loaded, err := packages.Load(&packages.Config{
			Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedTypes,
			Env:  append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0"),
		}, "../cmd/belay")
		must(t, err)
		equal(t, "packages", len(loaded), 1)
		for p := range packages.Postorder(loaded) {
			for _, err := range p.Errors {
				t.Errorf("%s: %v", system, err)
			}
		}
	}
}
