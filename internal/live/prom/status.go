package prom

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"time"

	"belay/internal/live"
	"belay/internal/tool"
)

// State is that of an active alert.
type State string

// Choices lists the states, most urgent first.
func (State) Choices() []string { return []string{"firing", "pending"} }

// AlertsArgs choose among the active alerts.
type AlertsArgs struct {
	State  State  `json:"state" help:"only the alerts in this state"`
	Search string `json:"search" help:"only the alerts with this in their name, in any letter case" max:"200"`
}

type alert struct {
	Name    string   `json:"name"`
	State   State    `json:"state"`
	Since   string   `json:"since"`
	Value   number   `json:"value"`
	Labels  labelSet `json:"labels"`
	Message text     `json:"message,omitempty"`
	Runbook text     `json:"runbook_url,omitempty"`

	severity int
}

// Alerts lists the active alerts: firing before pending, and the most severe first.
func (c *Client) Alerts(ctx context.Context, a AlertsArgs, offset int) (tool.Page, error) {
	type sent struct {
		Labels      labelSet
		Annotations map[string]string
		State       State
		ActiveAt    time.Time
		Value       number
	}
	var rows []alert
	counts := map[State]int{}
	err := c.ask(ctx, live.Request{Path: api("alerts")}, member("alerts", items(func(s sent) {
		labels := s.Labels.decoded()
		if !strings.Contains(strings.ToLower(labels["alertname"]), strings.ToLower(a.Search)) {
			return
		}
		if counts[s.State]++; a.State != "" && a.State != s.State {
			return
		}
		said := slices.DeleteFunc([]string{s.Annotations["summary"], s.Annotations["description"], s.Annotations["message"]}, func(s string) bool { return s == "" })
		rows = append(rows, alert{
			Name: labels["alertname"], State: s.State, Since: stamp(s.ActiveAt), Value: s.Value, Labels: s.Labels,
			Message: text(strings.Join(slices.Compact(said), "\n")), Runbook: text(s.Annotations["runbook_url"]),
			severity: slices.Index([]string{"info", "low", "medium", "warning", "error", "high", "page", "critical"}, strings.ToLower(labels["severity"])),
		})
	})))
	if err != nil {
		return tool.Page{}, err
	}
	slices.SortFunc(rows, func(a, b alert) int {
		return cmp.Or(cmp.Compare(a.State, b.State), cmp.Compare(b.severity, a.severity), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Labels, b.Labels))
	})
	return live.Page(rows, offset, func(list live.List) any {
		return struct {
			Firing  int    `json:"firing"`
			Pending int    `json:"pending"`
			Warning string `json:"warning,omitempty"`
			live.List
		}{counts["firing"], counts["pending"], c.Warning(), list}
	})
}

// decoded returns the labels. A fault in them is reported when they are shown.
func (l labelSet) decoded() (labels map[string]string) {
	_ = json.Unmarshal([]byte(l), &labels)
	return labels
}

// Health is how a target's last scrape went.
type Health string

// Choices lists the outcomes, worst first.
func (Health) Choices() []string { return []string{"down", "unknown", "up"} }

// TargetsArgs choose among the active targets.
type TargetsArgs struct {
	Job    string `json:"job" help:"only the targets of this job" max:"1000"`
	Health Health `json:"health" help:"only the targets in this state"`
}

type target struct {
	Job        text     `json:"job"`
	Instance   text     `json:"instance"`
	Health     Health   `json:"health"`
	URL        text     `json:"url"`
	Message    text     `json:"message,omitempty"`
	LastScrape string   `json:"last_scrape,omitempty"`
	Seconds    number   `json:"scrape_seconds"`
	Labels     labelSet `json:"labels"`
}

// targets returns the active targets, worst first. Their discovered labels, which often hold credentials, are not kept.
func (c *Client) targets(ctx context.Context) ([]target, error) {
	type sent struct {
		Labels               labelSet
		ScrapePool           string
		ScrapeURL, LastError text
		Health               Health
		LastScrape           time.Time
		LastScrapeDuration   float64
	}
	var targets []target
	err := c.ask(ctx, live.Request{Path: api("targets"), Query: url.Values{"state": {"active"}}}, member("activeTargets", items(func(s sent) {
		labels := s.Labels.decoded()
		t := target{
			Job: text(cmp.Or(labels["job"], s.ScrapePool)), Instance: text(labels["instance"]), Health: s.Health,
			URL: s.ScrapeURL, Message: s.LastError, Seconds: rounded(s.LastScrapeDuration, 3), Labels: s.Labels,
		}
		if !s.LastScrape.IsZero() {
			t.LastScrape = stamp(s.LastScrape)
		}
		targets = append(targets, t)
	})))
	slices.SortFunc(targets, func(a, b target) int {
		return cmp.Or(cmp.Compare(a.Health, b.Health), cmp.Compare(a.Job, b.Job), cmp.Compare(a.Labels, b.Labels), cmp.Compare(a.URL, b.URL))
	})
	return targets, err
}

// jobsOf returns the targets' jobs, sorted.
func jobsOf(targets []target) []string {
	jobs := make([]string, len(targets))
	for i, t := range targets {
		jobs[i] = string(t.Job)
	}
	slices.Sort(jobs)
	return slices.Compact(jobs)
}

// Targets lists the active targets, those that are down first.
func (c *Client) Targets(ctx context.Context, a TargetsArgs, offset int) (tool.Page, error) {
	targets, err := c.targets(ctx)
	if err != nil {
		return tool.Page{}, err
	}
	if jobs := jobsOf(targets); a.Job != "" && !slices.Contains(jobs, a.Job) {
		return tool.Page{}, live.NoSuch("job", a.Job, jobs, "leave it out to see every job")
	}
	counts := map[Health]int{}
	targets = slices.DeleteFunc(targets, func(t target) bool {
		if a.Job != "" && string(t.Job) != a.Job {
			return true
		}
		counts[t.Health]++
		return a.Health != "" && t.Health != a.Health
	})
	return live.Page(targets, offset, func(list live.List) any {
		return struct {
			Up      int    `json:"up"`
			Down    int    `json:"down"`
			Unknown int    `json:"unknown"`
			Warning string `json:"warning,omitempty"`
			live.List
		}{counts["up"], counts["down"], counts["unknown"], c.Warning(), list}
	})
}
