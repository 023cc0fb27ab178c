package grafana

import (
	"cmp"
	"context"
	"strings"

	"belay/internal/live"
)

// dataSource keeps none of the addresses and users that Grafana sends with it.
type dataSource struct {
	UID, Name, Type string
	IsDefault       bool
}

// sources decides which queries go to the configured Prometheus.
type sources struct {
	// known is by UID and by name, with the default one under "". It is empty if the token may not list them.
	known map[string]dataSource
	// chosen is the UID that stands for the configured Prometheus, or "" if every data source of its type does.
	chosen string
	// used holds the different ones that were taken for it.
	used map[string]bool
	// While known is empty, chosen may be a name or a UID, and a query may use the other. These count
	// the queries that were left out by each, and chosenIsUID says that a query has shown which it is.
	leftByName, leftByUID int
	chosenIsUID           bool
}

func (c *client) sources(ctx context.Context, chosen string) (*sources, error) {
	s := &sources{known: map[string]dataSource{}, chosen: strings.TrimSpace(chosen), used: map[string]bool{}}
	var list []dataSource
	_ = c.get(ctx, []string{"api", "datasources"}, nil, "", &list) // most panels state their source's type themselves
	var names []string
	for _, d := range list {
		if s.known[d.Name], s.known[d.UID], names = d, d, append(names, d.Name); d.IsDefault {
			s.known[""] = d
		}
	}
	if s.chosen != "" && len(list) > 0 {
		d, ok := s.known[s.chosen]
		if !ok {
			return nil, live.NoSuch("data source", s.chosen, names, "check grafana_datasource")
		}
		s.chosen = d.UID
	}
	return s, nil
}

// doubtful counts the queries that were left out, though their data source may be the chosen one.
func (s *sources) doubtful() int {
	switch {
	case len(s.known) > 0:
		return 0
	case s.chosenIsUID:
		return s.leftByName
	}
	return s.leftByName + s.leftByUID
}

// ours reports whether a query may be for the configured Prometheus.
func (s *sources) ours(from source, variables map[string]variable) bool {
	kind, uid := from.kind, ""
	if name := variableName(from.ref); name != "" {
		if v := variables[name]; v.kind == "datasource" {
			kind = cmp.Or(v.query, kind)
		}
	} else if d, ok := s.known[from.ref]; ok && (from.ref != "" || kind == "" || kind == d.Type) {
		kind, uid = d.Type, d.UID
	} else {
		uid = from.ref
	}
	speaksPromQL := strings.Contains(kind, "prometheus") || strings.HasPrefix(kind, "victoriametrics") && !strings.Contains(kind, "logs")
	if uid != "" && s.chosen != "" {
		switch {
		case uid == s.chosen:
			s.chosenIsUID = s.chosenIsUID || kind != ""
		case kind == "": // only the older form, a bare name, has no type
			s.leftByName++
		case speaksPromQL:
			s.leftByUID++
		}
		return uid == s.chosen
	}
	if speaksPromQL && uid != "" {
		s.used[uid] = true
	}
	return speaksPromQL || kind == ""
}
