// Package kube audits Kubernetes objects as they would be deployed.
//
// Objects from elsewhere, such as a live cluster, are audited by putting them in
// a workspace as JSON files: single objects or Lists, in one folder.
package kube

import (
	"embed"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"belay/internal/audit/render"
	"belay/internal/rule"
	"belay/internal/tree"
)

//go:embed examples
var examples embed.FS

type objectRule = rule.Rule[*object]

// Language returns the rules for Kubernetes manifests, Helm charts and Kustomize overlays.
func Language() rule.Language {
	rules := allRules()
	return rule.Language{
		Name: "Kubernetes", Rules: rule.Describe(rules), Examples: []fs.FS{examples},
		Audit: func(run *rule.Run) { audit(run, rules) },
	}
}

func allRules() []objectRule {
	return slices.Concat(containerRules(), hostRules(), confinementRules(), resourceRules(), workloadRules(),
		availabilityRules(), networkRules(), roleRules(), bindingRules(), supplyRules(), kustomizeRules(), apiRules())
}

func audit(run *rule.Run, rules []objectRule) {
	c := &cluster{project: render.Load(run)}
	byPath := map[string][]*render.Unit{}
	for _, unit := range c.project.Units {
		if unit.Audited() {
			byPath[unit.Path] = append(byPath[unit.Path], unit)
		}
	}
	if len(byPath) == 1 {
		defer c.foresee(slices.Collect(maps.Values(byPath))[0])()
	}
	var mu sync.Mutex
	var findings []*rule.Finding
	run.Each(slices.Sorted(maps.Keys(byPath)), func(path string) {
		for _, unit := range byPath[path] {
			for _, o := range c.deployment(unit).objects {
				if o.managed() || !o.writtenIn(run.IsTarget) {
					continue
				}
				found := rule.Check(run, rules, o)
				mu.Lock()
				findings = append(findings, found...)
				mu.Unlock()
			}
		}
	})
	withholdUnsuitableFixes(findings)
	run.Record(findings...)
}

// withholdUnsuitableFixes drops a fix to a container that another overlay changes in a way that the fix does not suit.
func withholdUnsuitableFixes(findings []*rule.Finding) {
	type subject struct {
		rule  string
		place tree.Place
	}
	unfixed := map[subject]bool{}
	for _, f := range findings {
		if f.Fix == nil && f.Place.File != f.Places[0].File {
			unfixed[subject{f.Rule, f.Places[0]}] = true
		}
	}
	for _, f := range findings {
		if unfixed[subject{f.Rule, f.Places[0]}] {
			f.Fix = nil
		}
	}
}
