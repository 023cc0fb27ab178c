package versions

import (
	"fmt"
	"time"
)

// Report answers the version tools. Its results have the keys of DevOps-OS, and some more.
type Report struct {
	Set Set
	// Tools are those to report on. Without any, it is all.
	Tools []Tool
	Today time.Time
}

// Result is one tool's answer, to be written as JSON.
type Result map[string]any

func each[T any](r Report, value func(t Tool, current string) T) map[Tool]T {
	tools, values := r.Tools, map[Tool]T{}
	if len(tools) == 0 {
		tools = Tools()
	}
	for _, t := range tools {
		values[t] = value(t, r.Set.Of(t))
	}
	return values
}

func (r Report) current() map[Tool]string {
	return each(r, func(_ Tool, current string) string { return current })
}

// result adds what every answer rests on: where each version came from, what could not be read, and the age of the data.
func (r Report) result(keys Result) Result {
	keys["sources"] = each(r, func(t Tool, _ string) string { return r.Set.Choice(t).Source })
	keys["unchecked"], keys["release_data"] = append([]string{}, r.Set.Unread...), Data(r.Today)
	return keys
}

// Config answers get_version_config.
func (r Report) Config() Result {
	type info struct {
		Current   string   `json:"current"`
		Default   string   `json:"default"`
		Latest    string   `json:"latest"`
		LTS       []string `json:"lts"`
		Status    Status   `json:"status"`
		EndOfLife string   `json:"end_of_life,omitempty"`
	}
	return r.result(Result{"current_versions": r.current(), "tools_info": each(r, func(t Tool, current string) info {
		s := t.Support(current, r.Today)
		return info{current, t.Default(), t.Newest(r.Today, false), t.LongTerm(r.Today), s.Status, s.EndOfLife}
	})})
}

type issue struct {
	Tool        Tool    `json:"tool"`
	Current     string  `json:"current"`
	Level       string  `json:"current_security"`
	Recommended string  `json:"recommended"`
	Urgency     Urgency `json:"urgency"`
	Reason      string  `json:"reason"`
}

// level is the word that DevOps-OS has for the verdict.
func (s Support) level() string {
	switch {
	case s.Urgency == Medium:
		return string(Deprecated)
	case s.Urgency != "":
		return string(s.Urgency)
	case s.Status == Unknown:
		return string(Unknown)
	}
	return string(Stable)
}

// issues returns the versions to move off, and why each of those that could not be judged was not.
func (r Report) issues() (issues map[Tool]issue, unknown map[Tool]string) {
	issues, unknown = map[Tool]issue{}, map[Tool]string{}
	for t, current := range r.current() {
		s := t.Support(current, r.Today)
		if s.Urgency != "" {
			issues[t] = issue{t, current, s.level(), s.Recommended, s.Urgency, s.Reason}
		}
		if s.Status == Unknown {
			unknown[t] = s.Reason
		}
	}
	return issues, unknown
}

// Updates answers check_version_updates.
func (r Report) Updates() Result {
	type update struct {
		Tool    Tool   `json:"tool"`
		Current string `json:"current"`
		Latest  string `json:"latest"`
		Can     bool   `json:"can_update"`
		CanLTS  bool   `json:"can_update_lts"`
		Status  Status `json:"status"`
		Level   string `json:"security_level"`
	}
	available := 0
	updates := each(r, func(t Tool, current string) update {
		s, latest, lts := t.Support(current, r.Today), t.Newest(r.Today, false), t.LongTerm(r.Today)
		u := update{t, current, latest, t.Behind(current, latest), len(lts) > 0 && t.Behind(current, lts[0]), s.Status, s.level()}
		if u.Can {
			available++
		}
		return u
	})
	issues, unknown := r.issues()
	return r.result(Result{
		"available_updates": updates, "security_updates": issues, "not_judged": unknown,
		"summary": map[string]int{"tools_checked": len(updates), "updates_available": available, "security_issues": len(issues)},
	})
}

// Suggest answers suggest_versions. It goes back only from a version that has ended, or for long-term support.
func (r Report) Suggest(preferLTS bool) Result {
	type recommendation struct {
		Tool      Tool   `json:"tool"`
		Current   string `json:"current"`
		Suggested string `json:"suggested"`
		Rationale string `json:"rationale"`
	}
	suggested := each(r, func(t Tool, current string) string {
		newest := t.Newest(r.Today, preferLTS)
		if _, known := t.lineOf(current); t.Behind(newest, current) && (!known || t.Line(current) == t.Line(newest)) {
			return current // it is later than the data
		}
		return newest
	})
	recommendations := []recommendation{}
	for _, t := range Tools() {
		if version, current := suggested[t], r.Set.Of(t); version != "" && t.Release(version) != t.Release(current) {
			kind := "that is supported"
			if preferLTS && len(t.LongTerm(r.Today)) > 0 {
				kind = "with long-term support"
			}
			why := fmt.Sprintf("%s is the newest version %s; %s", version, kind, t.Support(current, r.Today).Reason)
			recommendations = append(recommendations, recommendation{t, current, version, why})
		}
	}
	return r.result(Result{
		"suggested_versions": suggested, "current_versions": r.current(), "recommendations": recommendations,
		"strategy": map[bool]string{true: "lts", false: "latest-stable"}[preferLTS],
	})
}

// Scope is what Security judges.
const Scope = "This judges support status from release and end-of-life dates. It does not look up CVEs, so a version with no entry may still be vulnerable."

// Security answers check_security_issues.
func (r Report) Security() Result {
	issues, unknown := r.issues()
	byUrgency := map[Urgency]map[Tool]issue{Critical: {}, High: {}, Medium: {}, Low: {}}
	for t, i := range issues {
		byUrgency[i.Urgency][t] = i
	}
	return r.result(Result{
		"scope": Scope, "security_assessment": byUrgency, "current_versions": r.current(), "not_judged": unknown,
		"summary": map[string]int{"tools_checked": len(r.current()), "with_issues": len(issues), "critical_count": len(byUrgency[Critical]), "high_count": len(byUrgency[High])},
	})
}
