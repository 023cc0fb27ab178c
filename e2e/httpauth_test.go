package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
)

const sharedToken = "for-the" + "-tests"

func TestTheTokenCoversEveryRoute(t *testing.T) {
	p := newProject(t, nil)
	p.env = []string{"BELAY_TOKEN=" + sharedToken + "\n"} // as a Secret made with echo holds it
	s := p.serveHTTP()
	for _, path := range []string{"/mcp", "/metrics", "/login", "/", "/health/", "/mcp?access_token=" + sharedToken} {
		for _, method := range []string{"GET", "POST", "DELETE", "OPTIONS"} {
			for _, credential := range []string{"", "Bearer ", "Bearer " + sharedToken + "x", "Basic " + sharedToken} {
				r := s.send(method, path, "", "Authorization", credential)
				if r.status != http.StatusUnauthorized || !strings.HasPrefix(r.header.Get("WWW-Authenticate"), "Bearer") {
					t.Errorf("%s %s with %q: %d", method, path, credential, r.status)
				}
			}
		}
	}
	contains(t, s.list().body, "no token: send it as a bearer token, in the Authorization header")
	text, _ := call(t, s.client("", sharedToken), "explain_rule", explainCall)
	contains(t, text, "privileged")
	if strings.Contains(s.logText(), sharedToken) {
		t.Errorf("the log holds the token:\n%s", s.logText())
	}
}

func (s *httpServer) signIn(token, next string) reply {
	s.t.Helper()
	return s.send(http.MethodPost, "/login", url.Values{"token": {token}, "next": {next}}.Encode(), "Content-Type", "application/x-www-form-urlencoded", "Origin", s.url)
}

func TestABrowserGivesTheTokenOnce(t *testing.T) {
	p := newProject(t, nil)
	p.env = []string{"BELAY_TOKEN=" + sharedToken}
	s, replica := p.serveHTTP(), p.serveHTTP()
	form := s.send(http.MethodGet, `/metrics?"><script>`, "", "Accept", "text/html")
	contains(t, form.body, `<form method="post" action="/login">`, `value="/metrics?&#34;&gt;&lt;script&gt;"`)
	equal(t, "wrong token", s.signIn("wrong", "/").status, http.StatusUnauthorized)
	for next, want := range map[string]string{"/metrics": "/metrics", "//elsewhere.example": "/", `/\elsewhere.example`: "/", "https://elsewhere.example": "/"} {
		equal(t, next, s.signIn(sharedToken, next).header.Get("Location"), want)
	}
	cookie := must2(http.ParseSetCookie(s.signIn(sharedToken, "/").header.Get("Set-Cookie")))
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || strings.Contains(cookie.Value, sharedToken) {
		t.Errorf("cookie: %v", cookie)
	}
	equal(t, "at a replica", replica.send(http.MethodGet, "/metrics", "", "Cookie", "belay="+cookie.Value).status, http.StatusOK)
	equal(t, "prolonged", s.send(http.MethodGet, "/metrics", "", "Cookie", "belay=9"+cookie.Value).status, http.StatusUnauthorized)
}

func TestJWTs(t *testing.T) {
	key, other := must2(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), must2(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	var fetches atomic.Int32
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fetches.Add(1); r.URL.Path == "/.well-known/jwks.json" {
			_ = json.NewEncoder(w).Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: key.Public(), KeyID: "one"}}})
		}
	}))
	defer issuer.Close()
	claims := func(changes map[string]any) []byte {
		all := map[string]any{"iss": issuer.URL, "aud": "belay", "sub": "agent-1", "exp": time.Now().Add(time.Hour).Unix()}
		maps.Copy(all, changes)
		maps.DeleteFunc(all, func(_ string, v any) bool { return v == nil })
		return must2(json.Marshal(all))
	}
	sign := func(algorithm jose.SignatureAlgorithm, key any, changes map[string]any) string {
		signer := must2(jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: jose.JSONWebKey{Key: key, KeyID: "one"}}, nil))
		return must2(must2(signer.Sign(claims(changes))).CompactSerialize())
	}
	p := newProject(t, nil)
	p.env = []string{"DEVOPS_OS_PROFILE=remote", "DEVOPS_OS_JWT_ISSUER=" + issuer.URL, "DEVOPS_OS_JWT_AUDIENCE=belay"}
	s, good := p.serveHTTP(), sign(jose.ES256, key, nil)
	call(t, s.client("", good), "explain_rule", explainCall)
	equal(t, "caller", s.logged(`"outcome":"ok"`)["caller"], any("sub:agent-1"))

	unsigned := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + base64.RawURLEncoding.EncodeToString(claims(nil)) + "."
	for name, token := range map[string]string{
		"signature": sign(jose.ES256, other, nil), "unsigned": unsigned, "shared secret": sign(jose.HS256, make([]byte, 32), nil),
		"issuer": sign(jose.ES256, key, map[string]any{"iss": "https://id.example"}), "audience": sign(jose.ES256, key, map[string]any{"aud": "another"}),
		"expired": sign(jose.ES256, key, map[string]any{"exp": time.Now().Add(-time.Minute).Unix()}), "no expiry": sign(jose.ES256, key, map[string]any{"exp": nil}),
		"not yet": sign(jose.ES256, key, map[string]any{"nbf": time.Now().Add(time.Hour).Unix()}), "no subject": sign(jose.ES256, key, map[string]any{"sub": nil}),
	} {
		equal(t, name, s.list("Authorization", "Bearer "+token).status, http.StatusUnauthorized)
	}

	const metadata = "/.well-known/oauth-protected-resource/mcp"
	contains(t, s.list().header.Get("WWW-Authenticate"), `resource_metadata="`+s.url+metadata+`"`)
	contains(t, s.send(http.MethodGet, metadata, "").body, `"authorization_servers":["`+issuer.URL+`"]`, `"resource":"`+s.url+`/mcp"`)
	cookie := must2(http.ParseSetCookie(s.signIn(good, "/").header.Get("Set-Cookie")))
	equal(t, "cookie", s.list("Cookie", "belay="+cookie.Value).status, http.StatusOK)

	const forgeries = 200
	for range forgeries {
		s.list("Authorization", "Bearer "+sign(jose.ES256, other, nil))
	}
	if fetches.Load() > forgeries/2 {
		t.Errorf("forged tokens made the server fetch the keys %d times", fetches.Load())
	}
	equal(t, "after the forgeries", s.list("Authorization", "Bearer "+good).status, http.StatusOK)

	p.env = append(p.env, "DEVOPS_OS_JWT_ALGORITHMS=rs256")
	equal(t, "algorithm", p.serveHTTP().list("Authorization", "Bearer "+good).status, http.StatusUnauthorized)
}
