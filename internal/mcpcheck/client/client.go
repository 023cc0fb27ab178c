// Package client speaks MCP to a server under test. An SDK would repair, drop or
// refuse what a faulty server sends; this client sends anything, and shows what came back.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"time"
)

// The revisions at which MCP changed in a way that matters here.
const (
	// Current has no handshake: each request says who asks, and in which revision.
	Current = "2026-07-28"
	// Previous is the last with a handshake, and the first in which a bad argument is a result, not a protocol error.
	Previous = "2025-11-25"
)

// MaxMessage is the most bytes in one message from the server.
const MaxMessage = 64 << 20

// Revisions lists those that a Client speaks, newest first.
func Revisions() []string {
	return []string{Current, Previous, "2025-06-18", "2025-03-26", "2024-11-05"}
}

// ErrHung is the error of a request that got no answer in time.
var ErrHung = errors.New("no answer")

// Target says how to reach a server: by Command, or at URL.
type Target struct {
	Command []string
	URL     string
	Header  http.Header
	// Revision is the one to speak. If it is empty, it is the newest that the server knows.
	Revision string
	// Timeout is how long each answer may take.
	Timeout time.Duration
}

// Client is a connection to one server, for one goroutine.
type Client struct {
	Target
	Name, Version, Instructions string
	// HasTools says that the server declares the tools capability.
	HasTools bool

	link  link
	ids   int
	noise noise
}

// link carries messages. For a notification, exchange returns no message.
type link interface {
	exchange(ctx context.Context, r request) (*message, error)
	close()
}

// Connect starts or reaches the server, and agrees on a revision.
func Connect(ctx context.Context, target Target) (*Client, error) {
	c := &Client{Target: target}
	if err := c.Reconnect(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Reconnect starts afresh, with a new process or session.
func (c *Client) Reconnect(ctx context.Context) error {
	if err := c.open(ctx); err != nil {
		return err
	}
	switch c.Revision {
	case Current:
		return c.discover(ctx)
	case "":
		return c.negotiate(ctx)
	}
	return c.initialize(ctx, c.Revision)
}

func (c *Client) open(ctx context.Context) error {
	c.Close()
	if c.URL != "" {
		c.link = newWeb(c.Target, &c.noise)
		return nil
	}
	started, err := startPipe(ctx, c.Command, &c.noise)
	if err == nil {
		c.link = started
	}
	return err
}

func (c *Client) prepare(method string, params map[string]any, header http.Header) request {
	c.ids++
	r := request{JSONRPC: "2.0", ID: c.ids, Method: method, Params: map[string]any{}, revision: c.Revision, header: header}
	maps.Copy(r.Params, params)
	if c.Revision == Current {
		r.Params["_meta"] = map[string]any{
			"io.modelcontextprotocol/protocolVersion":    Current,
			"io.modelcontextprotocol/clientInfo":         self(),
			"io.modelcontextprotocol/clientCapabilities": struct{}{},
		}
	}
	return r
}

// Request returns a request's result. If the server refused it, the error is an *RPCError or a *StatusError.
func (c *Client) Request(ctx context.Context, method string, params map[string]any, header http.Header) (json.RawMessage, error) {
	limited, cancel := context.WithTimeoutCause(ctx, c.Timeout, fmt.Errorf("%w within %s", ErrHung, c.Timeout))
	defer cancel()
	answer, err := c.link.exchange(limited, c.prepare(method, params, header))
	switch {
	case err != nil && limited.Err() != nil:
		return nil, context.Cause(limited)
	case err != nil:
		return nil, err
	case answer.Error != nil:
		return nil, answer.Error
	}
	return answer.Result, nil
}

func (c *Client) notify(ctx context.Context, method string, params map[string]any) error {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	if _, err := c.link.exchange(ctx, request{JSONRPC: "2.0", Method: method, Params: params, revision: c.Revision}); err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	return nil
}

// Noise returns what the server has sent that is not MCP, since Noise was last called.
func (c *Client) Noise() []string { return c.noise.take() }

// Close ends the process or the session. What a process prints as it ends is left in Noise.
func (c *Client) Close() {
	if c.link != nil {
		c.link.close()
	}
}
