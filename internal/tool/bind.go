package tool

import (
	"context"
	"encoding/json"
	"reflect"
)

// Bind validates arguments as a call would, and fills in the defaults, for a route or command that shares a tool's arguments.
func Bind[A any](arguments json.RawMessage, example string) (A, error) {
	args, _, err := New(Spec{Example: example}, func(context.Context, A) (struct{}, error) { return struct{}{}, nil }).bind(arguments)
	bound, _ := args.(A)
	return bound, err
}

// ParamsOf returns the arguments that a struct declares.
func ParamsOf[A any]() []Param { return paramsOf(reflect.TypeFor[A]()) }
