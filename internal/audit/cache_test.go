package audit

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"belay/internal/audit/engine"
	"belay/internal/rule"
	"belay/internal/workspace"
)

// Each example is edited from bad to good, one file at a time, and audited after each step.
func TestACacheNeverChangesAResult(t *testing.T) {
	cache := &workspace.Cache{}
	for _, r := range Rules() {
		example, err := r.Language.Example(r.ID)
		if err != nil {
			t.Fatal(err)
		}
		dir := t.TempDir()
		shifted := rule.ExampleFile{Name: example.Bad[0].Name, Text: "\n\n" + example.Bad[0].Text}
		for _, f := range slices.Concat(example.Bad, []rule.ExampleFile{shifted}, example.Good) {
			name := filepath.Join(dir, f.Name)
			_ = os.MkdirAll(filepath.Dir(name), 0o755) // writing says why
			if err := os.WriteFile(name, []byte(f.Text), 0o644); err != nil {
				t.Fatal(err)
			}
			report := func(cache *workspace.Cache) string {
				result, err := Run(t.Context(), Request{Dir: dir, All: true, Cache: cache})
				if err != nil {
					return err.Error()
				}
				text, _ := json.Marshal(result)
				return string(text)
			}
			if got, want := report(cache), report(nil); got != want {
				t.Errorf("%s, after saving %s:\n got %s\nwant %s", r.ID, f.Name, got, want)
			}
		}
	}
}

func TestAFileAloneHasTheFindingsThatItHasInItsProject(t *testing.T) {
	for _, r := range Rules() {
		example, _ := r.Language.Example(r.ID) // the test above fails without it
		if len(example.Bad) < 2 {
			continue
		}
		fsys := fstest.MapFS{}
		for _, f := range example.Bad {
			fsys[f.Name] = &fstest.MapFile{Data: []byte(f.Text)}
		}
		fingerprints := func(paths ...string) (found []string) {
			for _, path := range paths {
				result, err := engine.Audit(t.Context(), workspace.FromFS(fsys, path), engine.Options{Languages: Languages(), All: true})
				if err != nil {
					t.Fatal(err)
				}
				for _, f := range result.Findings {
					found = append(found, f.Fingerprint)
				}
			}
			return found
		}
		if got, want := fingerprints(slices.Sorted(maps.Keys(fsys))...), fingerprints("."); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", r.ID, got, want)
		}
	}
}
