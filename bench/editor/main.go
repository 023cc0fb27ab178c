// Editor times a running belay, from the PATH, on edits of each file: through `belay lsp`, and through the audit tool of `belay serve`.
//
//	go run ./bench/editor FILE...
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/lsp/lsptest"
	"belay/internal/workspace"
)

const keystrokes = 200

// typing adds one character at a time to a comment at the top, which moves all that follows.
// It returns the table's cells: the first audit, the median edit and the 95th percentile.
func typing(text string, audit func(text string) error) (string, error) {
	var times []float64
	for i := range 1 + keystrokes {
		start := time.Now()
		if err := audit("# " + strings.Repeat("x", i) + "\n" + text); err != nil {
			return "", err
		}
		times = append(times, time.Since(start).Seconds()*1000)
	}
	edits := slices.Sorted(slices.Values(times[1:]))
	return fmt.Sprintf("%.0f | %.1f | %.1f", times[0], edits[keystrokes/2], edits[keystrokes*95/100]), nil
}

func belay(path, command string) *exec.Cmd {
	cmd := exec.Command("belay", command)
	cmd.Dir = cmp.Or(workspace.FindRoot(filepath.Dir(path)), filepath.Dir(path))
	return cmd
}

func inEditor(ctx context.Context, path, text string) (string, error) {
	editor, err := lsptest.Start(ctx, belay(path, "lsp"))
	if err != nil {
		return "", err
	}
	defer editor.Close()
	return typing(text, func(text string) error {
		_, err := editor.Type(path, text)
		return err
	})
}

func inServer(ctx context.Context, path, text string) (string, error) {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, &mcp.CommandTransport{Command: belay(path, "serve")}, nil)
	if err != nil {
		return "", err
	}
	defer session.Close()
	return typing(text, func(text string) error {
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "audit", Arguments: map[string]any{"filename": path, "content": text}})
		if err == nil && result.IsError {
			err = errors.New(result.Content[0].(*mcp.TextContent).Text)
		}
		return err
	})
}

func measure(ctx context.Context, name string) error {
	path, err := filepath.Abs(name)
	if err != nil {
		return err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	editor, err := inEditor(ctx, path, string(text))
	if err != nil {
		return err
	}
	server, err := inServer(ctx, path, string(text))
	if err == nil {
		fmt.Printf("| %s | %s | %s |\n", name, editor, server)
	}
	return err
}

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: editor FILE...")
	}
	fmt.Println("| File (times in ms) | Editor: opening | Median | 95% | Server: first | Median | 95% |\n|---|--:|--:|--:|--:|--:|--:|")
	for _, name := range os.Args[1:] {
		if err := measure(context.Background(), name); err != nil {
			log.Fatal(err)
		}
	}
}
