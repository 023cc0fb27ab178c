//go:build integration

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"belay/internal/team/teamtest"
)

// deskBrowser is one tab of Chromium, driven through its DevTools pipe.
type deskBrowser struct {
	t       *testing.T
	to      *os.File
	from    *bufio.Reader
	session string
	sent    int
}

func (p *project) browse(url string) *deskBrowser {
	theirIn, to, err := os.Pipe()
	must(p.t, err)
	from, theirOut, err := os.Pipe()
	must(p.t, err)
	cmd := p.command("chromium", "--headless", "--disable-gpu", "--disable-background-networking", "--disable-component-update", "--no-first-run",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-pipe", "--window-size=1280,1500")
	if os.Geteuid() == 0 { // Chromium does not start as root with its own sandbox
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{theirIn, theirOut}, &syscall.SysProcAttr{Setpgid: true}
	must(p.t, cmd.Start())
	theirIn.Close()
	theirOut.Close()
	p.t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	})
	b := &deskBrowser{t: p.t, to: to, from: bufio.NewReader(from)}
	target := b.send("Target.createTarget", map[string]any{"url": url}).TargetID
	b.session = b.send("Target.attachToTarget", map[string]any{"targetId": target, "flatten": true}).SessionID
	return b
}

type deskAnswer struct {
	TargetID, SessionID string
	Result              struct{ Value any }
	Data                []byte
}

func (b *deskBrowser) send(method string, params map[string]any) deskAnswer {
	b.sent++
	must2(b.to.Write(append(must2(json.Marshal(map[string]any{"id": b.sent, "method": method, "params": params, "sessionId": b.session})), 0)))
	for {
		answer := decode[struct {
			ID     int
			Result deskAnswer
		}](b.t, strings.TrimSuffix(must2(b.from.ReadString(0)), "\x00"))
		if answer.ID == b.sent {
			return answer.Result
		}
	}
}

func (b *deskBrowser) eval(script string) string {
	return fmt.Sprint(b.send("Runtime.evaluate", map[string]any{"expression": script}).Result.Value)
}

func (b *deskBrowser) shows(selector string, parts ...string) {
	b.t.Helper()
	for _, part := range parts {
		deskAwait(b.t, part+" in "+selector, func() bool {
			return strings.Contains(b.eval(fmt.Sprintf("document.querySelector(%q).innerText", selector)), part)
		})
	}
}

func TestTicketPageInChromium(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x onerror="document.title='ran'">`
	d := newDesk(t, teamtest.Load("shell", "shell-red").With("-- write README.md --\n# Adder\n\n"+markup+"\n"), "BELAY_TOKEN=open-sesame")
	d.model.Before(func(c teamtest.Call) {
		if c.Title == "Export invoices" && c.Task == "diagnose" {
			<-c.Left
		}
	})
	s := d.serveHTTP("--toolsets", "team")
	b := d.browse(s.url)
	deskAwait(t, "the sign-in form", func() bool {
		return b.eval(`document.querySelector("[type=password]").value = "open-sesame"`) == "open-sesame"
	})
	b.eval(`document.forms[0].submit()`)
	b.shows("nav", "No tickets")
	submit := func(body string) string {
		return decode[ticketView](t, s.send("POST", "/ticket", body, "Authorization", "Bearer open-sesame").body).ID
	}
	submit(shellBody("Add "+markup, `, "labels": ["maths"]`))
	b.shows("#head", markup, "production-ready-", "2 passed")
	b.shows("#review", "83 OF 100", "The tests pass", "not measured")
	b.shows("#log", "Fixing add.sh", "Approved")
	equal(t, "stages and criteria", b.eval(`[".stages .done", "#review tr"].map((s) => document.querySelectorAll(s).length).join()`), "4,12")
	b.eval(`[...document.querySelectorAll("#files button")].find((b) => b.innerText === "README.md").click()`)
	b.shows("#file", markup)
	equal(t, "markup stays text", b.eval(`document.title + document.images.length`), "Belay tickets0")

	id := submit(shellBody("Export invoices", `, "priority": "high"`))
	b.shows("#tickets", "testing")
	must(t, os.WriteFile(filepath.Join(t.ArtifactDir(), "page.png"), b.send("Page.captureScreenshot", map[string]any{}).Data, 0o644))
	b.eval(`document.querySelector("a[href='#` + id + `']").click()`)
	b.shows("#head", "Export invoices", "Cancel")
	b.eval(`document.querySelector("#cancel").click()`)
	b.shows("#head .badge", "cancelled")
	b.eval(`document.querySelector("[name=label]").value = "maths"; document.querySelector("#filter").dispatchEvent(new Event("input"))`)
	deskAwait(t, "the filter", func() bool { return b.eval(`document.querySelectorAll("nav a").length`) == "1" })
	must(t, s.cmd.Process.Kill())
	b.shows("#trouble", "does not answer")
}
