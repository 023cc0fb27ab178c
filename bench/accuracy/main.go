// Accuracy compares the findings of belay and trivy, both from the PATH, or draws findings to label.
//
//	go run ./bench/accuracy recall FOLDER
//	go run ./bench/accuracy sample SEED REPOSITORY...
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"belay/bench/internal/runs"
)

type finding struct {
	Rule, File, Message string
	Line                int
}

func decode[T any](dir string, command []string) (v T, err error) {
	out, err := runs.Run(dir, command)
	if err == nil {
		err = json.Unmarshal(out, &v)
	}
	return v, err
}

func audit(repo string, args ...string) ([]finding, error) {
	report, err := decode[struct{ Findings []finding }](repo, runs.Belay(args...))
	return report.Findings, err
}

// severe returns the pairs of file and check that trivy rates high or critical.
func severe(repo string) (map[string]bool, error) {
	report, err := decode[struct {
		Results []struct {
			Target            string
			Misconfigurations []struct{ ID, Severity string }
		}
	}](repo, runs.Trivy("."))
	pairs := map[string]bool{}
	for _, r := range report.Results {
		for _, m := range r.Misconfigurations {
			if m.Severity == "HIGH" || m.Severity == "CRITICAL" {
				pairs[r.Target+" "+m.ID] = true
			}
		}
	}
	return pairs, err
}

// recall prints the share of trivy's severe pairs that belay reports with --all, and lists the others on standard error.
func recall(folder string) error {
	repos, err := runs.Repositories(folder)
	if err != nil {
		return err
	}
	rules, err := decode[[]struct {
		ID      string
		Aliases []string
	}](".", []string{"belay", "rules", "--format", "json"})
	if err != nil {
		return err
	}
	aliases := map[string][]string{}
	for _, r := range rules {
		aliases[r.ID] = r.Aliases
	}
	fmt.Println("| Repository | trivy's pairs | Belay reports | Share |\n|---|--:|--:|--:|")
	sum, counted := 0.0, 0.0
	for _, repo := range repos {
		missed, err := severe(repo)
		if err != nil {
			return err
		}
		findings, err := audit(repo, "--all")
		if err != nil {
			return err
		}
		total := len(missed)
		for _, f := range findings {
			for _, alias := range aliases[f.Rule] {
				delete(missed, f.File+" "+alias)
			}
		}
		for _, pair := range slices.Sorted(maps.Keys(missed)) {
			fmt.Fprintln(os.Stderr, "missed:", filepath.Base(repo), pair)
		}
		if total > 0 {
			share := 100 * float64(total-len(missed)) / float64(total)
			fmt.Printf("| %s | %d | %d | %.1f%% |\n", filepath.Base(repo), total, total-len(missed), share)
			sum, counted = sum+share, counted+1
		}
	}
	fmt.Printf("| Mean | | | %.1f%% |\n", sum/counted)
	return nil
}

// sample prints 100 of the repositories' default findings, drawn evenly from them all.
func sample(seed uint64, repos []string) error {
	var lines []string
	for _, repo := range repos {
		findings, err := audit(repo)
		if err != nil {
			return err
		}
		for _, f := range findings {
			lines = append(lines, fmt.Sprintf("%s\t%s:%d\t%s\t%s", filepath.Base(repo), f.File, f.Line, f.Rule, f.Message))
		}
	}
	fmt.Fprintln(os.Stderr, "findings to draw from:", len(lines))
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	for _, line := range slices.Sorted(slices.Values(lines[:min(100, len(lines))])) {
		fmt.Println(line)
	}
	return nil
}

func run(args []string) error {
	if len(args) == 2 && args[0] == "recall" {
		return recall(args[1])
	}
	if len(args) > 2 && args[0] == "sample" {
		if seed, err := strconv.ParseUint(args[1], 10, 64); err == nil {
			return sample(seed, args[2:])
		}
	}
	return fmt.Errorf("cannot read %q: use recall FOLDER, or sample SEED REPOSITORY", args)
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}
