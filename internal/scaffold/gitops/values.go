package gitops

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"belay/internal/scaffold"
)

// Method is the program that syncs the cluster with the repository.
type Method scaffold.Method

// The methods.
const (
	ArgoCD = Method(scaffold.ArgoCD)
	Flux   = Method(scaffold.Flux)
)

// Choices implements tool.Choices.
func (Method) Choices() []string { return scaffold.Strings([]Method{ArgoCD, Flux}) }

// urlCharacters leaves out those that Argo CD reads as a pattern in a project.
const urlCharacters = scaffold.Alphanumeric + "._-/:@~%+"

// Repo is the address of a Git repository: a URL, or the user@host:path that SSH takes.
type Repo string

// Check implements tool.Checker.
func (Repo) Check(text string) (string, error) {
	u, err := url.Parse(Repo(text).URL())
	if err != nil || !scaffold.Only(text, urlCharacters) || u.Hostname() == "" || len(u.Path) < 2 || u.Scheme != "https" && u.Scheme != "http" && u.Scheme != "ssh" {
		return "", errors.New("want an address such as https://github.com/acme/shop.git or git@github.com:acme/shop.git")
	}
	if _, password := u.User.Password(); password || u.User != nil && u.Scheme != "ssh" {
		return "", errors.New("want an address with no user, password or token in it: the file will be committed")
	}
	if scheme, rest, ok := strings.Cut(text, "://"); ok {
		text = strings.ToLower(scheme) + "://" + rest
	}
	return text, nil
}

// URL returns the address in the only form that Flux takes.
func (r Repo) URL() string { return scaffold.GitURL(string(r)) }

// SSH reports whether the repository is reached with a key.
func (r Repo) SSH() bool { return strings.HasPrefix(r.URL(), "ssh://") }

// Server is the address of a cluster's API.
type Server string

// Check implements tool.Checker.
func (Server) Check(text string) (string, error) {
	if u, err := url.Parse(text); err != nil || !scaffold.Only(text, urlCharacters) || u.Scheme != "https" || u.Hostname() == "" || u.User != nil {
		return "", errors.New("want an https address with no user or password, such as " + inCluster)
	}
	return text, nil
}

// Revision is a branch, a tag, a commit or HEAD.
type Revision string

// Check implements tool.Checker.
func (Revision) Check(text string) (string, error) {
	if strings.EqualFold(text, "HEAD") {
		return "HEAD", nil
	}
	malformed := strings.Contains(text, "..") || strings.Contains(text, "//") || strings.Contains(text, "/.") || strings.HasSuffix(text, ".lock")
	if malformed || !scaffold.Only(text, scaffold.Alphanumeric+"._-/+@") || text[0] == '-' || strings.Trim(text, "/.") != text {
		return "", errors.New("want HEAD, a branch, a tag or a commit, in letters, digits and . _ - / + @")
	}
	return text, nil
}

var release = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^v?\d+\.\d+\.\d+([-+].+)?$`) })

// reference is a revision as Flux wants it, which unlike Argo CD must be told its kind.
type reference struct{ Kind, Name string }

func (r Revision) reference() reference {
	text := string(r)
	branch, explicit := strings.CutPrefix(text, "refs/heads/")
	switch {
	case text == "HEAD":
		return reference{"branch", "main"}
	case explicit:
		return reference{"branch", branch}
	case strings.HasPrefix(text, "refs/"):
		return reference{"name", text}
	case len(text) == 40 && scaffold.Only(text, "0123456789abcdef"):
		return reference{"commit", text}
	case release().MatchString(text):
		return reference{"tag", text}
	}
	return reference{"branch", text}
}
