package prom

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"time"

	"belay/internal/live"
	"belay/internal/tool"
)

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
