// Generate times the generators of `belay serve` beside those of DevOps-OS, over stdio.
// It takes belay from the PATH, and the command that starts the peer from its arguments.
//
//	go run ./bench/generate [PEER...]
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// Each server is started so many times, and each tool called so many times after each start.
	starts, calls = 10, 50
	firstList     = "From the start to the first `tools/list`"
)

// generators are the tools that both servers have. Each is called with its defaults.
func generators() []string {
	return []string{
		"generate_github_actions_workflow", "generate_gitlab_ci_pipeline", "generate_jenkins_pipeline", "generate_k8s_config",
		"generate_argocd_config", "generate_sre_configs", "scaffold_devcontainer", "generate_unittest_config",
	}
}

type server struct {
	name    string
	command []string
	times   map[string][]time.Duration
}

func (s server) measure(ctx context.Context, dir string) error {
	cmd := exec.Command(s.command[0], s.command[1:]...)
	cmd.Dir = dir
	start := time.Now()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		return err
	}
	defer session.Close()
	if _, err := session.ListTools(ctx, nil); err != nil {
		return err
	}
	s.times[firstList] = append(s.times[firstList], time.Since(start))
	for range calls {
		for _, name := range generators() {
			start := time.Now()
			result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: map[string]any{}})
			if err != nil {
				return err
			}
			if s.times[name] = append(s.times[name], time.Since(start)); result.IsError {
				return fmt.Errorf("%s: %s", name, result.Content[0].(*mcp.TextContent).Text)
			}
		}
	}
	return nil
}

func run(peer []string) error {
	// The pipeline generators read the project in which the server runs.
	dir, err := os.MkdirTemp("", "belay-generate")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for _, name := range []string{"requirements.txt", "main.py"} {
		if err := os.WriteFile(dir+"/"+name, []byte("# hello\n"), 0o644); err != nil {
			return err
		}
	}
	servers := []server{{"Belay", []string{"belay", "serve"}, map[string][]time.Duration{}}}
	if len(peer) > 0 {
		servers = append(servers, server{"DevOps-OS", peer, map[string][]time.Duration{}})
	}
	for range starts {
		for _, s := range servers {
			if err := s.measure(context.Background(), dir); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	head, rule := "| Median time |", "|---|"
	for _, s := range servers {
		head, rule = head+" "+s.name+" |", rule+"--:|"
	}
	fmt.Printf("%s\n%s\n", head, rule)
	for _, row := range append([]string{firstList}, generators()...) {
		fmt.Printf("| %s |", row)
		for _, s := range servers {
			times := slices.Sorted(slices.Values(s.times[row]))
			fmt.Printf(" %.1f ms |", times[len(times)/2].Seconds()*1000)
		}
		fmt.Println()
	}
	return nil
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}
