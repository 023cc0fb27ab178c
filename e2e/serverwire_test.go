package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// wireRequest is a request that names its revision in _meta. Each of the params ends in a comma.
func wireRequest(revision, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":{%s"_meta":{"io.modelcontextprotocol/protocolVersion":%q,"io.modelcontextprotocol/clientCapabilities":{}}}}`,
		method, params, revision)
}

func TestWhatTheTransportRequiresOfEachRequest(t *testing.T) {
	s := newProject(t, nil).serveHTTP()
	call := wireRequest(currentRevision, "tools/call", `"name":"list_projects",`)
	current := func(more ...string) []string {
		return append([]string{"MCP-Protocol-Version", currentRevision, "Mcp-Method", "tools/call", "Mcp-Name", "list_projects"}, more...)
	}
	encoded := func(name string) string { return "=?base64?" + base64.StdEncoding.EncodeToString([]byte(name)) + "?=" }
	for _, c := range []struct {
		name, body string
		headers    []string
		status     int
		want       string
	}{
		{"an encoded name", call, current("Mcp-Name", encoded("list_projects")), 200, `"structuredContent"`},
		{"another name, encoded", call, current("Mcp-Name", encoded("audit")), 400, `"code":-32020`},
		{"a name badly encoded", call, current("Mcp-Name", "=?base64?*?="), 400, `"code":-32020`},
		{"no method header", call, current("Mcp-Method", ""), 400, `"code":-32020`},
		{"two revisions", call, current("MCP-Protocol-Version", previousRevision), 400, `"code":-32020`},
		{"a session and an event", call, current("Mcp-Session-Id", "a", "Last-Event-ID", "a_1"), 200, `"structuredContent"`},
		{"a later revision", wireRequest("2099-01-01", "tools/list", ""), current("MCP-Protocol-Version", "2099-01-01", "Mcp-Method", "tools/list"), 400, `"code":-32022`},
		{"an earlier revision", wireRequest("2020-01-01", "tools/list", ""), current("MCP-Protocol-Version", "2020-01-01"), 400, `"supported":["` + currentRevision},
		{"an unknown method", wireRequest(currentRevision, "x/y", ""), current("Mcp-Method", "x/y"), 404, `"code":-32601`},
		{"an unknown method, in the previous revision", `{"jsonrpc":"2.0","id":"a","method":"x/y"}`, nil, 200, `"id":"a","error":{"code":-32601`},
		{"no params", `{"jsonrpc":"2.0","id":2,"method":"tools/call"}`, nil, 400, `"id":2,"error":{"code":-32600`},
		{"no JSON", `hello`, nil, 400, `"code":-32700`},
		{"a notification", `{"jsonrpc":"2.0","method":"notifications/initialized"}`, nil, 202, ""},
		{"an unknown notification", `{"jsonrpc":"2.0","method":"notifications/x"}`, nil, 400, `"2.0","error":{"code":-32601`},
	} {
		r := s.send(http.MethodPost, "/mcp", c.body, append(mcpHeaders(), c.headers...)...)
		if r.status != c.status || !strings.Contains(r.body, c.want) || strings.HasPrefix(r.header.Get("Content-Type"), "text/plain") || r.header.Get("Mcp-Session-Id") != "" {
			t.Errorf("%s: %d %v %.300s", c.name, r.status, r.header, r.body)
		}
	}
	for _, method := range []string{http.MethodGet, http.MethodDelete} {
		equal(t, method, s.send(method, "/mcp", "", mcpHeaders()...).status, http.StatusMethodNotAllowed)
	}
}

func TestARequestOnStdinLeansOnNoEarlierOne(t *testing.T) {
	s := newProject(t, nil).startRaw()
	const bare = `{"jsonrpc":"2.0","id":2,"method":"prompts/list"}`
	contains(t, s.ask(bare), `"code":-32602`, `"id":2`, "initialize")
	contains(t, s.ask(wireRequest(currentRevision, "prompts/list", "")), `"result"`)
	contains(t, s.ask(bare), `"code":-32602`)
	contains(t, s.ask(wireRequest("2020-01-01", "prompts/list", "")), `"code":-32022`, `"requested":"2020-01-01"`)
}

// A client falls back so when the answer to its probe is late.
func TestTheHandshakeWorksAfterAProbe(t *testing.T) {
	s := newProject(t, nil).startRaw()
	contains(t, s.ask(wireRequest(currentRevision, "server/discover", "")), `"supportedVersions":["`+currentRevision)
	contains(t, s.ask(rawHandshake), `"protocolVersion":"`+previousRevision)
	contains(t, s.ask(`{"jsonrpc":"2.0","id":2,"method":"prompts/list"}`), `"result"`)
}

func TestTwoAuthorizationHeadersAreMalformed(t *testing.T) {
	p := newProject(t, nil)
	p.env = []string{"BELAY_TOKEN=" + sharedToken}
	request := must2(http.NewRequest(http.MethodGet, p.serveHTTP().url+"/metrics", nil))
	request.Header["Authorization"] = []string{"Bearer " + sharedToken, "Bearer another"}
	response, err := http.DefaultTransport.RoundTrip(request)
	must(t, err)
	defer response.Body.Close()
	equal(t, "status", response.StatusCode, http.StatusBadRequest)
	contains(t, response.Header.Get("WWW-Authenticate"), "invalid_request")
}
