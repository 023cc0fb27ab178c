package server

import (
	"bytes"
	"crypto/rand"
	"net"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/tool"
)

// bulk carries a result's long values past the SDK, which would scan them three more times, at a greater cost than making them.
// Each is replaced by a marker of random text, and put back as its line is written.
type bulk struct{ held sync.Map }

const (
	bulkFrom   = 1024
	bulkPrefix = "belay-bulk-"
)

func (b *bulk) hold(value []byte) string {
	marker := bulkPrefix + rand.Text()
	b.held.Store(marker, value)
	return marker
}

// answer gives a result markers for the values that are already JSON. A nil bulk gives none.
func (b *bulk) answer(r tool.Result) *mcp.CallToolResult {
	out := answer(r)
	if b == nil || len(r.Structured) < bulkFrom {
		return out
	}
	if out.StructuredContent = b.hold(r.Structured); r.Quoted != nil {
		out.Content[0] = &mcp.TextContent{Text: b.hold(r.Quoted)}
	}
	return out
}

// restore returns a line, in parts, with the values in place of their markers.
func (b *bulk) restore(line []byte) net.Buffers {
	parts := bytes.Split(line, []byte(`"`+bulkPrefix))
	out := [][]byte{parts[0]}
	for _, part := range parts[1:] {
		marker, rest, _ := bytes.Cut(part, []byte(`"`))
		if value, held := b.held.LoadAndDelete(bulkPrefix + string(marker)); held {
			out = append(out, value.([]byte), rest)
		} else {
			out = append(out, []byte(`"`+bulkPrefix), part)
		}
	}
	return out
}
