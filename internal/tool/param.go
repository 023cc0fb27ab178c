package tool

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"belay/internal/guard"
	"belay/internal/rule"
)

// MaxText is the most characters in a text argument that states no limit of its own.
const MaxText = 4096

// Choices is implemented by a string type whose values come from a fixed list.
type Choices interface{ Choices() []string }

// Checker is implemented by a string type that accepts only some texts. Check is given text that is
// not empty, and returns its canonical form. Its error says what is wanted; Call adds the argument and value.
type Checker interface {
	Check(text string) (string, error)
}

// Param is one argument. It comes from a field of type string, bool, int,
// float64, a slice of strings or a pointer to one of those, with these tags:
//
//	json      its name
//	help      what it means
//	default   its value when it is left out or null
//	required  "true" if it must be given
//	min, max  the bounds of a number; max also bounds the characters of a text
//	flag      its command-line flag, where that is not its name with hyphens
type Param struct {
	Name, Help string
	// Type is the JSON Schema type.
	Type     string
	Default  string
	Required bool
	Min, Max *float64
	// Choices holds the valid values of a text or of a list's items. Any letter case is accepted.
	Choices []string

	// Flag is its name on the command line.
	Flag string

	index []int
	check Checker
}

func paramsOf(args reflect.Type) []Param {
	types := map[reflect.Kind]string{reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Float64: "number", reflect.Slice: "array"}
	bound := func(tag string) *float64 {
		if f, err := strconv.ParseFloat(tag, 64); err == nil {
			return &f
		}
		return nil
	}
	var params []Param
	for _, field := range reflect.VisibleFields(args) {
		if field.Anonymous || !field.IsExported() {
			continue
		}
		t := field.Type
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		p := Param{
			Name: field.Tag.Get("json"), Help: field.Tag.Get("help"), Type: types[t.Kind()], Default: field.Tag.Get("default"),
			Required: field.Tag.Get("required") == "true", Min: bound(field.Tag.Get("min")), Max: bound(field.Tag.Get("max")), index: field.Index,
		}
		if t.Kind() == reflect.Slice {
			t = t.Elem()
		}
		if c, ok := reflect.Zero(t).Interface().(Choices); ok {
			p.Choices = c.Choices()
		}
		p.check, _ = reflect.Zero(t).Interface().(Checker)
		p.Flag = cmp.Or(field.Tag.Get("flag"), strings.ReplaceAll(p.Name, "_", "-"))
		params = append(params, p)
	}
	return params
}

// Description is the help with the limits spelled out, since some clients drop those from the schema.
func (p Param) Description() string {
	text := p.Help
	if p.Choices != nil {
		text += "; from " + strings.Join(p.Choices, ", ")
	}
	if limits := p.limits(); limits != "" {
		text += "; " + limits
	}
	if p.Default != "" {
		text += "; default " + p.Default
	}
	return text
}

func (p Param) limits() string {
	format := func(f *float64) string { return strconv.FormatFloat(*f, 'f', -1, 64) }
	switch {
	case p.Max != nil && !p.numeric():
		return "at most " + format(p.Max) + " characters"
	case p.Min != nil && p.Max != nil:
		return format(p.Min) + " to " + format(p.Max)
	case p.Min != nil:
		return "at least " + format(p.Min)
	case p.Max != nil:
		return "at most " + format(p.Max)
	}
	return ""
}

func (p Param) numeric() bool { return p.Type == "integer" || p.Type == "number" }

func (p Param) maxText() int {
	if p.Max != nil {
		return int(*p.Max)
	}
	return MaxText
}

func (p Param) schema() map[string]any {
	s := map[string]any{"type": p.Type, "description": p.Description()}
	item := s
	if p.Type == "array" {
		item = map[string]any{"type": "string"}
		s["items"] = item
	}
	switch {
	case p.Choices != nil:
		item["enum"] = p.Choices
	case item["type"] == "string":
		item["maxLength"] = p.maxText()
	}
	if p.numeric() && p.Min != nil {
		s["minimum"] = *p.Min
	}
	if p.numeric() && p.Max != nil {
		s["maximum"] = *p.Max
	}
	if value, err := p.read(p.Default); p.Default != "" && err == nil {
		s["default"] = value
	}
	return s
}

// read checks a decoded JSON value. Models often quote numbers and booleans, and write lists with commas, so those pass.
func (p Param) read(value any) (any, error) {
	if p.Type == "array" {
		return p.readList(value)
	}
	var text string
	switch v := value.(type) {
	case string:
		text = v
	case json.Number, bool:
		if p.Type == "string" {
			return nil, errors.New("want a string")
		}
		text = fmt.Sprint(v)
	default:
		return nil, fmt.Errorf("want a single %s", p.Type)
	}
	switch p.Type {
	case "string":
		return p.readText(text)
	case "boolean":
		if text = strings.ToLower(strings.TrimSpace(text)); text != "true" && text != "false" {
			return nil, errors.New("want true or false")
		}
		return text == "true", nil
	}
	f, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	switch {
	case err != nil || math.IsNaN(f) || math.Abs(f) > 1<<53:
		return nil, errors.New("want a number")
	case p.Type == "integer" && f != math.Trunc(f):
		return nil, errors.New("want a whole number")
	case p.Min != nil && f < *p.Min || p.Max != nil && f > *p.Max:
		return nil, fmt.Errorf("%s is out of range: want %s", text, p.limits())
	}
	return f, nil
}

func (p Param) readText(text string) (string, error) {
	if utf8.RuneCountInString(text) > p.maxText() {
		return "", fmt.Errorf("it is longer than the limit of %d characters", p.maxText())
	}
	if p.check != nil {
		return p.checkText(strings.TrimSpace(text))
	}
	if p.Choices == nil {
		return text, nil
	}
	for _, choice := range p.Choices {
		if strings.EqualFold(choice, strings.TrimSpace(text)) {
			return choice, nil
		}
	}
	return "", rule.Unknown("value", quotable(text), p.Choices)
}

func (p Param) checkText(text string) (string, error) {
	if text == "" {
		return "", errors.New("it is empty: give a value, or leave the argument out")
	}
	checked, err := p.check.Check(text)
	if err != nil {
		return "", fmt.Errorf("%q is not valid: %w", quotable(text), err)
	}
	return checked, nil
}

func (p Param) readList(value any) ([]string, error) {
	items, ok := value.([]any)
	if text, isText := value.(string); isText {
		for _, item := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' }) {
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, item)
			}
		}
	} else if !ok {
		return nil, errors.New("want a list of strings")
	}
	list := make([]string, len(items))
	for i, item := range items {
		text, ok := item.(string)
		if !ok {
			return nil, errors.New("want a list of strings")
		}
		var err error
		if list[i], err = p.readText(text); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// bind validates a call's arguments, fills in the defaults, and returns the handler's struct,
// with the names of the arguments that it ignored.
func (t Tool) bind(raw json.RawMessage) (any, []string, error) {
	var given map[string]any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if len(raw) > 0 && (decoder.Decode(&given) != nil || len(bytes.TrimSpace(raw[decoder.InputOffset():])) > 0) {
		return nil, nil, fmt.Errorf("the arguments must be one JSON object, such as %s", t.Example)
	}
	names := make([]string, len(t.Params))
	for i, p := range t.Params {
		names[i] = p.Name
	}
	var ignored []string
	if t.document {
		given, ignored = t.tolerate(given)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if len(names) == 0 {
			return nil, nil, fmt.Errorf("unknown argument %q: this tool takes none", quotable(name))
		}
		if !slices.Contains(names, name) {
			return nil, nil, rule.Unknown("argument", quotable(name), names)
		}
	}
	args := reflect.New(t.args).Elem()
	for _, p := range t.Params {
		value := given[p.Name]
		switch {
		case p.Required && (value == nil || value == ""):
			return nil, nil, fmt.Errorf("argument %q is required: %s", p.Name, p.Description())
		case value == nil && p.Default == "":
			continue
		case value == nil:
			value = p.Default
		}
		checked, err := p.read(value)
		if err != nil {
			return nil, nil, fmt.Errorf("argument %q: %w", p.Name, err)
		}
		set(args.FieldByIndex(p.index), reflect.ValueOf(checked))
	}
	return args.Interface(), ignored, nil
}

// quotable prepares a caller's text for an error message.
func quotable(s string) string { return guard.Cut(guard.Line(s), 80) }

func set(field, value reflect.Value) {
	switch field.Kind() {
	case reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
		set(field.Elem(), value)
	case reflect.Slice:
		field.Set(reflect.MakeSlice(field.Type(), value.Len(), value.Len()))
		for i := range value.Len() {
			set(field.Index(i), value.Index(i))
		}
	default:
		field.Set(value.Convert(field.Type()))
	}
}
