package server

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxLine is the most bytes in one message on standard input.
const maxLine = 16 << 20

const noBatches = "MCP has no batches: send one message at a time"

// ServeStdio serves one client on standard input and output, until it leaves or ctx ends.
func ServeStdio(ctx context.Context, opts Options) error {
	defer opts.Caller.Settle()
	in, feed := io.Pipe()
	s := &stdio{out: os.Stdout, open: map[jsonrpc.ID]bool{}}
	go func() { feed.CloseWithError(s.read(os.Stdin, feed)) }()
	defer context.AfterFunc(ctx, func() { feed.Close() })() // the SDK cancels the calls of a client that has left
	if err := New(opts).Run(ctx, &mcp.IOTransport{Reader: in, Writer: s, MaxLineLength: -1}); ctx.Err() == nil {
		return err
	}
	return nil
}

// stdio stands between the SDK and the streams. Left alone, the SDK ends the
// session at a line that it cannot read, and answers a call that was cancelled.
type stdio struct {
	mu  sync.Mutex
	out io.Writer
	// open holds the requests whose answers are still wanted.
	open map[jsonrpc.ID]bool
}

// read passes on each line that is a message, and answers any other with an error.
func (s *stdio) read(from io.Reader, to io.Writer) error {
	for lines := bufio.NewReader(from); ; {
		line, whole, err := readLine(lines)
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		switch {
		case len(line) == 0:
		case !whole:
			s.refuse(line, jsonrpc.CodeInvalidRequest, fmt.Sprintf("the message is larger than the limit of %d MiB: send less at once", maxLine>>20))
		case !json.Valid(line):
			s.refuse(line, jsonrpc.CodeParseError, "the line is not JSON: send each message on one line")
		case line[0] == '[':
			s.refuse(nil, jsonrpc.CodeInvalidRequest, noBatches)
		case !s.track(line):
			s.refuse(line, jsonrpc.CodeInvalidRequest, `the line is not a JSON-RPC message: it needs "jsonrpc": "2.0" and a method`)
		default:
			if _, err := to.Write(append(line, '\n')); err != nil {
				return err
			}
		}
		if err != nil {
			return err
		}
	}
}

// readLine returns a line. Of one that is too long it keeps the two ends, where clients put the id.
func readLine(r *bufio.Reader) (line []byte, whole bool, err error) {
	const end = 256
	for whole, err = true, bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = r.ReadSlice('\n')
		if line = append(line, part...); len(line) > maxLine || !whole {
			line, whole = append(line[:end], line[len(line)-end:]...), false
		}
	}
	return line, whole, err
}

// track notes a request or its cancellation, and reports whether the line is a message.
func (s *stdio) track(line []byte) bool {
	message, err := jsonrpc.DecodeMessage(line)
	request, ok := message.(*jsonrpc.Request)
	if !ok {
		return err == nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var cancelled mcp.CancelledParams
	if request.IsCall() {
		s.open[request.ID] = true
	} else if request.Method == "notifications/cancelled" && json.Unmarshal(request.Params, &cancelled) == nil {
		id, _ := jsonrpc.MakeID(cancelled.RequestID) // an id that is not valid names no request
		delete(s.open, id)
	}
	return true
}

// refuse answers a line with an error, and with its id if that is its first or last member.
func (s *stdio) refuse(line []byte, code int64, why string) {
	const id = `"id"\s*:\s*(-?[1-9]\d*|0|"[\w .:-]*")\s*`
	answer := map[string]any{"jsonrpc": "2.0", "error": jsonrpc.Error{Code: code, Message: why}}
	if m := regexp.MustCompile(`^\{\s*(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*)?` + id + `[,}]|,\s*` + id + `\}$`).FindSubmatch(line); m != nil {
		answer["id"] = json.RawMessage(string(m[1]) + string(m[2]))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = json.NewEncoder(s.out).Encode(answer) // it fails only if the client has left
}

// Write takes one message from the SDK.
func (s *stdio) Write(line []byte) (int, error) {
	message, _ := jsonrpc.DecodeMessage(line) // the SDK encoded it
	s.mu.Lock()
	defer s.mu.Unlock()
	if response, ok := message.(*jsonrpc.Response); ok {
		if !s.open[response.ID] {
			return len(line), nil
		}
		delete(s.open, response.ID)
	}
	return s.out.Write(line)
}

func (*stdio) Close() error { return nil }
