package prom

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/promql/parser"

	"belay/internal/live"
	"belay/internal/tool"
)

// QueryArgs are those of an instant query.
type QueryArgs struct {
	Query string `json:"query" help:"a PromQL expression" required:"true" max:"16000"`
	Time  Time   `json:"time" help:"when to evaluate it: RFC 3339, Unix seconds, or a time ago such as 2h; the default is now. For the next page, pass the result's time"`
}

// RangeArgs are those of a range query.
type RangeArgs struct {
	Query string   `json:"query" help:"a PromQL expression" required:"true" max:"16000"`
	Start Time     `json:"start" help:"RFC 3339, Unix seconds, or a time ago such as 6h; the default is an hour before the end"`
	End   Time     `json:"end" help:"in the same forms; the default is now. For the next page, pass the result's start and end"`
	Step  Duration `json:"step" help:"time between points, such as 30s or 5m; the default suits the range"`
}

type queryResult struct {
	Type    parser.ValueType `json:"type"`
	Time    string           `json:"time,omitempty"`
	Start   string           `json:"start,omitempty"`
	End     string           `json:"end,omitempty"`
	Step    string           `json:"step,omitempty"`
	Warning string           `json:"warning,omitempty"`
	live.List
}

type histogram struct {
	Count number `json:"count"`
	Sum   number `json:"sum"`
}

// point is a time and a value, which Prometheus sends as a pair.
type point[V any] struct {
	at    float64
	value V
}

func (p *point[V]) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, &[]any{&p.at, &p.value})
}

type series struct {
	Metric     labelSet
	Value      *point[number]
	Histogram  *point[histogram]
	Values     []point[number]
	Histograms []point[histogram]
}

type sample struct {
	Labels    labelSet   `json:"labels"`
	Value     any        `json:"value,omitempty"`
	Histogram *histogram `json:"histogram,omitempty"`
}

// Query evaluates an expression at one time.
func (c *Client) Query(ctx context.Context, a QueryArgs, offset int) (tool.Page, error) {
	expr, err := parse(a.Query, 0)
	if err != nil {
		return tool.Page{}, err
	}
	result := queryResult{Type: expr.Type(), Time: stamp(a.Time.at(time.Now()))}
	form := url.Values{"query": {a.Query}, "time": {result.Time}}
	var rows []sample
	var read reader
	switch expr.Type() {
	case parser.ValueTypeMatrix:
		return c.summarised(ctx, "query", form, result, offset)
	case parser.ValueTypeScalar:
		read = single[number](&rows)
	case parser.ValueTypeString:
		read = single[text](&rows)
	default:
		read = items(func(s series) {
			row := sample{Labels: s.Metric}
			if s.Value != nil {
				row.Value = s.Value.value
			} else if s.Histogram != nil {
				row.Histogram = &s.Histogram.value
			}
			rows = append(rows, row)
		})
	}
	if err := c.evaluate(ctx, "query", form, read); err != nil {
		return tool.Page{}, err
	}
	if !ordered(expr) { // the server's own order may differ from one page to the next
		slices.SortFunc(rows, func(a, b sample) int { return cmp.Compare(a.Labels, b.Labels) })
	}
	return live.Page(rows, offset, c.wrap(result))
}

func single[V any](rows *[]sample) reader {
	return func(d *json.Decoder) error {
		var p point[V]
		err := d.Decode(&p)
		*rows = []sample{{Value: p.value}}
		return err
	}
}

// ordered reports whether a query asks for its result in some order.
func ordered(expr parser.Expr) bool {
	switch e := expr.(type) {
	case *parser.ParenExpr:
		return ordered(e.Expr)
	case *parser.Call:
		return strings.HasPrefix(e.Func.Name, "sort")
	case *parser.AggregateExpr:
		return e.Op == parser.TOPK || e.Op == parser.BOTTOMK
	}
	return false
}

// QueryRange evaluates an expression over a range, and summarises each series.
func (c *Client) QueryRange(ctx context.Context, a RangeArgs, offset int) (tool.Page, error) {
	w, err := newWindow(a, time.Now())
	if err != nil {
		return tool.Page{}, err
	}
	expr, err := parse(a.Query, w.end.Sub(w.start))
	if err != nil {
		return tool.Page{}, err
	}
	if t := expr.Type(); t != parser.ValueTypeVector && t != parser.ValueTypeScalar {
		return tool.Page{}, fmt.Errorf("the query gives a %s, which has no value at each step: wrap it in a function such as rate, or use prom_query", parser.DocumentedType(t))
	}
	result := queryResult{Type: parser.ValueTypeMatrix, Start: stamp(w.start), End: stamp(w.end), Step: model.Duration(w.step).String()}
	form := url.Values{"query": {a.Query}, "start": {result.Start}, "end": {result.End}, "step": {fmt.Sprint(w.step.Seconds())}}
	return c.summarised(ctx, "query_range", form, result, offset)
}

func (c *Client) summarised(ctx context.Context, endpoint string, form url.Values, result queryResult, offset int) (tool.Page, error) {
	var rows []summary
	if err := c.evaluate(ctx, endpoint, form, items(func(s series) { rows = append(rows, summarise(s)...) })); err != nil {
		return tool.Page{}, err
	}
	slices.SortStableFunc(rows, func(a, b summary) int { return cmp.Or(cmp.Compare(b.Max, a.Max), cmp.Compare(a.Labels, b.Labels)) })
	return live.Page(rows, offset, c.wrap(result))
}

// evaluate tells the server the time limit too, so that it stops when nobody waits any more.
func (c *Client) evaluate(ctx context.Context, endpoint string, form url.Values, read reader) error {
	if deadline, ok := ctx.Deadline(); ok {
		form.Set("timeout", fmt.Sprintf("%.3f", time.Until(deadline).Seconds()))
	}
	return c.ask(ctx, live.Request{Path: api(endpoint), Form: form}, member("result", read))
}

func (c *Client) wrap(result queryResult) func(live.List) any {
	result.Warning = c.Warning()
	return func(list live.List) any {
		result.List = list
		return result
	}
}
