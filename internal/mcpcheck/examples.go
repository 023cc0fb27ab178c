package mcpcheck

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"belay/internal/mcpcheck/schema"
	"belay/internal/rule"
)

const examplesVersion = 1

// given is what the examples file says of one tool.
type given struct {
	Calls []example
	// Keep names the arguments that are never varied.
	Keep []string
	// Deterministic replaces what the hints claim.
	Deterministic *bool
}

// example is a call, and what must come of it.
type example struct {
	Arguments arguments
	// Error says that the tool must refuse it.
	Error bool
	// Contains is a text that the result must hold.
	Contains string
}

type arguments schema.Arguments

// UnmarshalYAML reads arguments as JSON would have them.
func (a *arguments) UnmarshalYAML(node *yaml.Node) error {
	datesAsText(node)
	var decoded map[string]any
	if err := node.Decode(&decoded); err != nil {
		return err
	}
	data, err := json.Marshal(decoded)
	if err != nil {
		return fmt.Errorf("line %d: the arguments cannot be sent as JSON: quote each key, and use finite numbers", node.Line)
	}
	*a = object(schema.Decode(data))
	return nil
}

func datesAsText(node *yaml.Node) {
	if node.Tag == "!!timestamp" {
		node.Tag = "!!str"
	}
	for _, inner := range node.Content {
		datesAsText(inner)
	}
}

func loadExamples(path string) (map[string]given, error) {
	if path == "" {
		return nil, nil
	}
	text, err := readText(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the examples: %w", err)
	}
	var file struct {
		Version int
		Tools   map[string]given
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	err = decoder.Decode(&file)
	if err == nil && decoder.Decode(new(any)) == nil {
		err = errors.New("it holds more than one document")
	}
	switch {
	case file.Version > examplesVersion:
		return nil, fmt.Errorf("%s has version %d, and this Belay reads version %d: upgrade Belay", path, file.Version, examplesVersion)
	case err != nil && !errors.Is(err, io.EOF):
		cause := regexp.MustCompile(`(?m)yaml: (unmarshal errors:\s*)?| (in type|into) .*$`).ReplaceAllString(err.Error(), "")
		return nil, fmt.Errorf("%s: %s; want tools, and under each tool's name calls (each with arguments, error, contains), keep and deterministic", path, line("%s", cause))
	}
	return file.Tools, nil
}

// checkKept refuses a misspelt name under keep, which would let the argument that was meant be varied.
func (g given) checkKept(t *listed) error {
	names := unionOfKeys(object(object(t.definition["inputSchema"])["properties"]), nil)
	for _, name := range g.Keep {
		if !slices.Contains(names, name) {
			return fmt.Errorf("keep, of %s: %w", t.name, rule.Unknown("argument", name, names))
		}
	}
	return nil
}
