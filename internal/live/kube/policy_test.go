package kube

import (
	"net/url"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestPolicy(t *testing.T) {
	const pod = "/api/v1/namespaces/shop/pods/p"
	for request, want := range map[string][2]bool{ // without an allowlist, and with one
		"GET /apis":                                     {true, true},
		"GET /apis/apps/v1":                             {true, true},
		"GET " + pod:                                    {true, true},
		"GET " + pod + "/log?tailLines=5":               {true, true},
		"GET /api/v1/namespaces/shop":                   {true, true},
		"GET /api/v1/namespaces/bank":                   {true, false},
		"GET /api/v1/namespaces/bank/pods/p/log":        {true, false},
		"GET /api/v1/pods?limit=5":                      {true, false},
		"GET /api/v1/nodes/n":                           {true, false},
		"GET " + pod + "/log?follow=true":               {},
		"GET /api/v1/namespaces/shop/pods?watch=1":      {},
		"GET /api/v1/watch/pods":                        {},
		"GET " + pod + "/exec":                          {},
		"GET " + pod + "/attach":                        {},
		"GET " + pod + "/portforward":                   {},
		"GET " + pod + "/proxy":                         {},
		"GET /api/v1/nodes/n/proxy/pods":                {},
		"GET /api/v1/namespaces/shop/services/s/proxy":  {},
		"GET /apis/x.io/v1/namespaces/shop/pods/p/log":  {},
		"GET /apis/x.io/v1/namespaces/shop/vms/v/shell": {},
		"GET /logs/syslog":                              {},
		"GET /debug/pprof/heap":                         {},
		"POST /api/v1/namespaces/shop/pods":             {},
		"PATCH " + pod:                                  {},
		"DELETE " + pod:                                 {},
	} {
		method, address, _ := strings.Cut(request, " /")
		u, _ := url.Parse(address)
		for i, list := range []Allowlist{nil, {"shop"}} {
			if list.permits(method, strings.Split(u.Path, "/"), u.Query()) != want[i] {
				t.Errorf("%s, with the allowlist %v: want %t", request, list, want[i])
			}
		}
	}
}

func TestWhateverThePolicyPermitsIsAPlainRead(t *testing.T) {
	plain := regexp.MustCompile(`^GET (api/v1|apis/apps/v1)((/namespaces/\w+)?(/\w+){0,2})$|^GET api/v1/namespaces/\w+/pods/\w+/log$`)
	confined := regexp.MustCompile(`^GET (api/v1|apis/apps/v1)($|/namespaces/shop\b)`)
	word := rapid.SampledFrom(strings.Fields("namespaces shop bank pods nodes services p log exec attach portforward proxy watch"))
	rapid.Check(t, func(t *rapid.T) {
		method := rapid.SampledFrom(strings.Fields("GET GET GET POST PUT PATCH DELETE CONNECT")).Draw(t, "method")
		start := rapid.SampledFrom([]string{"api/v1", "apis/apps/v1", "api/v1/namespaces/shop", "api/v1/namespaces/shop/pods", "api/v1/namespaces/bank/pods"}).Draw(t, "start")
		path := append(strings.Split(start, "/"), rapid.SliceOfN(word, 0, 4).Draw(t, "rest")...)
		request := method + " " + strings.Join(path, "/")
		if Allowlist(nil).permits(method, path, nil) && !plain.MatchString(request) {
			t.Fatalf("%s is permitted", request)
		}
		if (Allowlist{"shop"}).permits(method, path, nil) && (!plain.MatchString(request) || !confined.MatchString(request)) {
			t.Fatalf("%s is permitted outside the allowlist", request)
		}
	})
}
