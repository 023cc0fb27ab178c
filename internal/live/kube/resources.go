package kube

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"belay/internal/live"
	"belay/internal/tool"
)

type resourceList struct {
	Source
	Kind       string `json:"kind"`
	APIVersion string `json:"api_version"`
	live.List
}

// table is a page of the columns that kubectl prints. A server that cannot print a kind sends Items.
type table struct {
	Kind              string
	Metadata          struct{ Continue string }
	ColumnDefinitions []struct{ Name string }
	Rows              []tableRow
	Items             []tableObject
}

type tableRow struct {
	Cells  []any
	Object tableObject
}

type tableObject struct {
	Metadata struct {
		Name, Namespace   string
		CreationTimestamp time.Time
	}
}

// target resolves a kind, and the namespace to read it in.
func (c *Cluster) target(ctx context.Context, kind, namespace string, scope func(string) (Source, error)) (resource, Source, error) {
	r, err := c.resolve(ctx, kind)
	if err != nil || r.clusterWide {
		return r, Source{Context: c.context}, err
	}
	in, err := scope(namespace)
	return r, in, err
}

// Resources lists the objects of any kind, with the columns that its server prints.
func (c *Cluster) Resources(ctx context.Context, kind, namespace string, s Selectors, offset int) (tool.Page, error) {
	r, in, err := c.target(ctx, kind, namespace, c.scope)
	if err != nil {
		return tool.Page{}, err
	}
	var rows []object
	total := 0
	err = c.walk(ctx, listing{resource: r, Selectors: s, namespace: in.Namespace, accept: acceptTable}, func(page []byte) (string, error) {
		var t table
		if decodeJSON(bytes.NewReader(page), &t) != nil || t.Kind != "Table" && !strings.HasSuffix(t.Kind, "List") {
			return "", errNotAPI
		}
		for _, item := range t.Items {
			t.Rows = append(t.Rows, tableRow{Object: item})
		}
		for _, row := range t.Rows {
			if total++; total > offset && len(rows) < live.MaxRows {
				rows = append(rows, t.columns(row, in.Namespace == Every))
			}
		}
		return t.Metadata.Continue, nil
	})
	if err == nil && total == 0 {
		err = c.confirm(ctx, in)
	}
	if err != nil {
		return tool.Page{}, err
	}
	kind, version := live.Text(r.kind, live.MaxString), live.Text(r.groupVersion().String(), live.MaxString)
	return live.Window(rows, offset, total, func(list live.List) any { return resourceList{in, kind, version, list} })
}

func (t table) columns(row tableRow, withNamespace bool) object {
	metadata := row.Object.Metadata
	out := object{"age": age(metadata.CreationTimestamp)}
	for i, cell := range row.Cells[:min(len(row.Cells), len(t.ColumnDefinitions))] {
		name := strings.NewReplacer(" ", "_", "-", "_", "(", "", ")", "").Replace(strings.ToLower(t.ColumnDefinitions[i].Name))
		if cell != nil && cell != "" && cell != "<none>" {
			out[name] = cell
		}
	}
	out["name"] = cmp.Or(metadata.Name, text(out, "name"))
	if withNamespace {
		out["namespace"] = metadata.Namespace
	}
	return scrub(out)
}

type found struct {
	Source
	Object json.RawMessage `json:"object"`
}

// Resource returns an object, or the part of it at a dotted path. A text or a list at that path comes in pages.
func (c *Cluster) Resource(ctx context.Context, kind, namespace, name, field string, offset int) (any, error) {
	r, in, err := c.target(ctx, kind, namespace, c.single)
	if err != nil {
		return nil, err
	}
	if isNamespace := r.kind == "Namespace" && r.group == ""; r.clusterWide && c.allowed != nil && (!isNamespace || !c.allowed.has(name)) {
		return nil, c.allowed.refuse(fmt.Sprintf("%s %q", r.kind, live.Text(name, 80)))
	}
	var o object
	if err := c.fetch(ctx, r, in.Namespace, name, &o); err != nil {
		return nil, err
	}
	part, err := descend(scrub(o), strings.Trim(field, ". "))
	if err != nil {
		return nil, err
	}
	wrap := func(list live.List) any { return plainList{in, list} }
	switch v := part.(type) {
	case []any:
		return live.Page(v, offset, wrap)
	case string:
		var rows []lineRow
		for line := range strings.Lines(v) {
			rows = append(rows, lineRow{strings.TrimSuffix(line, "\n")})
		}
		return live.Page(rows, offset, wrap)
	}
	data, err := live.Object(part)
	return found{in, data}, err
}

// descend follows a path such as spec.containers.0.env. A key may itself hold dots, so the longest that fits is taken.
func descend(value any, path string) (any, error) {
	for path != "" {
		members, _ := value.(object)
		if items, ok := value.([]any); ok {
			members = object{}
			for i, item := range items {
				members[strconv.Itoa(i)] = item
			}
		}
		key := path
		for _, ok := members[key]; !ok; _, ok = members[key] {
			dot := strings.LastIndexByte(key, '.')
			if dot < 0 {
				have := live.Text(strings.Join(slices.Sorted(maps.Keys(members)), ", "), 500)
				return nil, fmt.Errorf("the object has no field %q at that place: it has %s", live.Text(key, 80), cmp.Or(have, "none"))
			}
			key = key[:dot]
		}
		value, path = members[key], strings.TrimPrefix(path[len(key):], ".")
	}
	return value, nil
}
