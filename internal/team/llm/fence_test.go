package llm

import (
	"encoding/json"
	"strings"
	"testing"
)

// What is taken from a reply is a part of it, and a fence around a file changes nothing in it.
func FuzzReply(f *testing.F) {
	for _, reply := range []string{"", "x = 1\n", "Here:\n```py\nx = 1\n```\nDone.", "```\n```md\n# a\n```\n", "so {\"a\": [1]} it is", "{\"a\": {\"b\": 1}", "````\r\n```\r\n````"} {
		f.Add(reply)
	}
	f.Fuzz(func(t *testing.T, reply string) {
		if raw, err := objectIn(reply); err == nil && (!json.Valid(raw) || raw[0] != '{' || !strings.Contains(reply, string(raw))) {
			t.Errorf("object %q", raw)
		}
		text := strings.ReplaceAll(reply, "\r\n", "\n")
		for _, name := range []string{"a.py", "README.md"} {
			if file, err := fileIn(reply, name); err == nil && !strings.Contains(text, strings.TrimSuffix(file, "\n")) {
				t.Errorf("%s: %q is not in the reply", name, file)
			}
		}
		if !strings.Contains(reply, "```") && !strings.Contains(reply, "\r") {
			if file, err := fileIn("Here it is.\n```text\n"+reply+"\n```\nDone.", "a.py"); err != nil || file != joined([]string{reply}) {
				t.Errorf("fenced: %q, %v", file, err)
			}
		}
	})
}
