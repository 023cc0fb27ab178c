package mcpcheck

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"belay/internal/mcpcheck/client"
	"belay/internal/mcpcheck/schema"
)

// The limits of common clients. docs/mcp-check.md names the client for each.
const (
	maxTools       = 128
	maxNames       = 60
	maxDescription = 2048
)

// listed is a tool as the server lists it.
type listed struct {
	name       string
	definition map[string]any
	// input is nil if the schema is of no use, and output if there is none.
	input, output *schema.Schema
	// namesake says that another tool has the same name, so that a call could reach either.
	namesake bool
	row      Row
}

func newListed(definition any) *listed {
	t := &listed{definition: object(definition)}
	t.name, _ = t.definition["name"].(string)
	t.row.Name = line("%s", t.name)
	for _, name := range columns() {
		t.row.check(name)
	}
	return t
}

// object returns a decoded JSON object, and nil for any other value.
func object(value any) map[string]any {
	m, _ := value.(map[string]any)
	return m
}

// arguments names those in the input schema, in order.
func (t *listed) arguments() []string {
	return unionOfKeys(object(object(t.definition["inputSchema"])["properties"]), nil)
}

// says reports whether the tool gives a hint that value.
func (t *listed) says(hint string, value bool) bool {
	return object(t.definition["annotations"])[hint] == value
}

// hides reports whether a text holds what a model reads and a person does not see: an escape code, a bidi override, or a tag character.
func hides(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool {
		return r == 0x1b || r == 0x9b || r >= 0x202a && r <= 0x202e || r >= 0xe0000 && r <= 0xe007f
	})
}

// texts lists the keys and strings in decoded JSON.
func texts(value any) (all []string) {
	switch v := value.(type) {
	case string:
		return []string{v}
	case []any:
		for _, member := range v {
			all = append(all, texts(member)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			all = append(append(all, key), texts(v[key])...)
		}
	}
	return all
}

func (r *run) checkServerSurface(tools []*listed) {
	c := r.report.Server.check(surface)
	switch {
	case len(tools) == 0:
		c.leave(Untested, "it lists no tools")
	case len(tools) > maxTools:
		c.fail(nil, "it lists %d tools, and VS Code takes %d from all servers together: let users choose fewer", len(tools), maxTools)
	}
	if len(tools) > 0 && !r.client.HasTools {
		c.fail(nil, "it does not declare the tools capability, so clients will not ask for its tools")
	}
	if hides(r.client.Instructions) {
		c.fail(nil, "its instructions hold an escape code or invisible text: remove it")
	}
	if len(r.client.Instructions) > maxDescription {
		c.note("Claude Code cuts the instructions at %d bytes, and they have %d", maxDescription, len(r.client.Instructions))
	}
	for i, t := range tools {
		c := t.row.check(surface)
		if t.namesake = i > 0 && tools[i-1].name == t.name || i+1 < len(tools) && tools[i+1].name == t.name; t.namesake {
			c.fail(nil, "another tool has the same name: rename one")
		}
		t.checkWords(c, r.client.Name)
		t.checkHints(c)
		t.checkSchemas(c, r.client.Revision)
	}
}

func (t *listed) checkWords(c *Check, server string) {
	switch {
	case !regexp.MustCompile(`^[\w-]+$`).MatchString(t.name):
		c.fail(nil, "model APIs reject the name %s: use only letters, digits, _ and -", quote(t.name))
	case len(t.name) >= maxNames:
		c.fail(nil, "the name has %d characters, and Cursor drops a tool past %d with the server's name: shorten it", len(t.name), maxNames)
	case len(server)+len(t.name) > maxNames:
		c.note("Cursor drops it if the server is registered as %q: the two names pass %d characters", server, maxNames)
	}
	switch description, _ := t.definition["description"].(string); {
	case strings.TrimSpace(description) == "":
		c.note("it has no description, so a model must guess what it does")
	case len(description) > maxDescription:
		c.note("Claude Code cuts the description at %d bytes, and it has %d", maxDescription, len(description))
	}
	if slices.ContainsFunc(texts(t.definition), hides) {
		c.fail(nil, "its definition holds an escape code or invisible text: remove it")
	}
}

func (t *listed) checkHints(c *Check) {
	hints := []string{"readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"}
	missing := slices.DeleteFunc(slices.Clone(hints), func(hint string) bool { return t.says(hint, true) || t.says(hint, false) })
	switch {
	case len(missing) == len(hints):
		c.fail(nil, "it has no hints, so clients must take it for destructive: set %s in its annotations", strings.Join(hints, ", "))
	case t.says("readOnlyHint", true): // the next two then have no meaning
		if slices.Contains(missing, "openWorldHint") {
			c.note("it leaves out openWorldHint")
		}
	case len(missing) > 0:
		c.note("it leaves out %s", strings.Join(missing, ", "))
	}
}

func (t *listed) checkSchemas(c *Check, revision string) {
	if output := t.definition["outputSchema"]; output != nil {
		if compiled, err := schema.Compile(output); err != nil {
			c.fail(nil, "the output schema is not valid: %v", err)
		} else {
			t.output = compiled
		}
		if revision < client.Current && object(output)["type"] != "object" {
			c.fail(nil, `the output schema must have "type": "object" in MCP %s`, revision)
		}
	}
	input := object(t.definition["inputSchema"])
	if input["type"] != "object" {
		c.fail(nil, `the input schema must have "type": "object"`)
		return
	}
	if compiled, err := schema.Compile(input); err != nil {
		c.fail(nil, "the input schema is not valid: %v", err)
	} else {
		t.input = compiled
	}
	for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
		if input[keyword] != nil {
			c.fail(nil, "the Claude API rejects %s at the top of a schema: make it one flat object", keyword)
		}
	}
	plainName := regexp.MustCompile(`^[\w.-]{1,64}$`)
	for _, name := range slices.Sorted(maps.Keys(object(input["properties"]))) {
		if !plainName.MatchString(name) {
			c.fail(nil, "the Claude API rejects the argument name %s: use at most 64 letters, digits, _, . and -", quote(name))
		}
	}
	checkKeywords(c, "inputSchema", input)
}

// checkKeywords looks through a schema, and those inside it, for what clients reject.
func checkKeywords(c *Check, path string, s map[string]any) {
	types, isList := s["type"].([]any)
	if isList {
		c.fail(nil, "%s has a list of types, which Gemini rejects: give it one", path)
	}
	if (s["type"] == "array" || slices.Contains(types, "array")) && s["items"] == nil {
		c.fail(nil, "%s is an array without items, which fails the request in VS Code: say what it holds", path)
	}
	if name, mirrored := s["x-mcp-header"]; mirrored {
		text, _ := name.(string)
		if !regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$").MatchString(text) || !slices.Contains([]any{"string", "integer", "boolean"}, s["type"]) {
			c.fail(nil, "%s has an x-mcp-header for which clients drop the tool: give a header's name, on a string, integer or boolean", path)
		}
	}
	for _, keyword := range []string{"properties", "$defs", "definitions"} {
		for _, name := range slices.Sorted(maps.Keys(object(s[keyword]))) {
			checkKeywords(c, path+"."+keyword+"."+name, object(object(s[keyword])[name]))
		}
	}
	for _, keyword := range []string{"items", "additionalProperties", "prefixItems", "anyOf", "oneOf", "allOf"} {
		if inner := object(s[keyword]); inner != nil {
			checkKeywords(c, path+"."+keyword, inner)
		}
		list, _ := s[keyword].([]any)
		for i, inner := range list {
			checkKeywords(c, path+"."+keyword+"."+strconv.Itoa(i), object(inner))
		}
	}
}
