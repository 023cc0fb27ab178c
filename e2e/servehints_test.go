package e2e

import (
	"strings"
	"testing"
)

func TestEachSpellingOfTheVersionFlag(t *testing.T) {
	p := newProject(t, nil)
	want := p.belay("--version").stdout
	contains(t, want, "belay version ")
	for _, flag := range []string{"-v", "-V"} {
		out := p.belay(flag)
		equal(t, flag, []any{out.status, out.stdout}, []any{0, want})
	}
}

func TestAnHTTPFlagOverStdioIsWarnedOf(t *testing.T) {
	p := newProject(t, nil)
	contains(t, p.belay("serve", "--port", "9000", "--jwt-audience", "a").stderr, "--jwt-audience, --port", "pass --http")
	p.env = []string{"DEVOPS_OS_PORT=9000"} // it may be meant for another server
	equal(t, "no such flag", p.belay("serve", "--read-only", "--transport", "stdio", "--profile", "local").stderr, "")
}

func TestAProxyInFrontOfNoAuthIsWarnedOf(t *testing.T) {
	for settings, warned := range map[string]bool{
		"BELAY_PUBLIC_URL=https://belay.example":                            true,
		"BELAY_ALLOWED_HOSTS=belay.example":                                 true,
		"BELAY_ALLOWED_HOSTS=localhost:*,127.0.0.1":                         false,
		"BELAY_PUBLIC_URL=https://belay.example BELAY_TOKEN=" + sharedToken: false,
	} {
		p := newProject(t, nil)
		p.env = strings.Fields(settings)
		equal(t, settings, strings.Contains(p.serveHTTP().logText(), "no auth is set"), warned)
	}
}
