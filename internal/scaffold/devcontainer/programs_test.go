//go:build integration

package devcontainer_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/scaffold"
	"belay/internal/scaffold/scaffoldtest"
)

// No Docker engine runs in CI, so a script that records its arguments stands in for the client.
func TestDevcontainerCLIReadsTheFileAndServersStart(t *testing.T) {
	all := matrix()
	out := scaffoldtest.Run(t, generate, all[len(all)-1])
	dir := scaffoldtest.Folder(t, append(out.Files, scaffold.File{Path: "docker", Text: "#!/bin/sh\n[ \"$1\" != run ] || printf '[%s]' \"$@\"\n"}))
	if err := os.Chmod(filepath.Join(dir, "docker"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	if read := scaffoldtest.Exec(t, dir, "devcontainer", "read-configuration", "--workspace-folder", "."); !strings.Contains(read, `"name":"`+filepath.Base(dir)+`","image":`) {
		t.Errorf("the CLI read:\n%s", read)
	}
	var started string
	for _, command := range config(t, out)["postStartCommand"].(map[string]any) {
		started += scaffoldtest.Exec(t, dir, "sh", "-c", command.(string)) + "\n"
	}
	if strings.Count(started, "[run]") != 7 || !strings.Contains(started, "[ES_JAVA_OPTS=-Xms1g -Xmx1g][elasticsearch:") || !strings.Contains(started, "[prom/prometheus:v3.") {
		t.Errorf("Docker was told:\n%s", started)
	}
}
