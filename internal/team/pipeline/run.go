package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"belay/internal/scaffold"
	"belay/internal/team/sandbox"
	"belay/internal/team/store"
)

// host is what a language takes from the worker's machine. It is looked up once.
type host struct {
	sync.Mutex
	found      bool
	toolchains []string
	registries map[string]string
	files      []string
}

// sandboxed returns a job with the language's tools.
func (j *Job) sandboxed(ctx context.Context, script string, installing bool) (job sandbox.Job, err error) {
	h := j.hosts.Get(j.lang.Name, func() *host { return &host{} })
	h.Lock()
	defer h.Unlock()
	if !h.found {
		if j.Sandbox.UsesHost() {
			if h.toolchains, err = j.lang.Toolchains(ctx); err != nil {
				return job, err
			}
		}
		h.registries, h.files = j.lang.Registries(ctx)
		h.found = ctx.Err() == nil
	}
	own := filepath.Join(j.dir, "own")
	job = sandbox.Job{
		Script: script, Install: installing, Work: j.repo.Dir, Own: own, Deps: cmp.Or(j.installed.deps, filepath.Join(own, "deps")),
		Toolchains: h.toolchains, Image: cmp.Or(j.Image, j.lang.Image),
	}
	if installing {
		job.Env, job.Files, job.Secret = maps.Clone(h.registries), h.files, slices.Collect(maps.Keys(j.Credentials))
		maps.Copy(job.Env, j.Credentials)
	}
	j.repo.Touched()
	return job, nil
}

// failed describes a job that failed, and is empty for one that did not.
func failed(what string, r sandbox.Result) string {
	switch {
	case r.Limit != "":
		return fmt.Sprintf("%s was stopped: %s.\n%s", what, r.Limit, ends(r.Output, maxOutput))
	case r.Status != 0:
		return fmt.Sprintf("%s failed with status %d.\n%s", what, r.Status, ends(r.Output, maxOutput))
	}
	return ""
}

// execute runs a script on the head's files and nothing else, with its dependencies in place.
// The work tree is left as the script leaves it.
func (j *Job) execute(ctx context.Context, script string) (job sandbox.Job, result sandbox.Result, err error) {
	if err = j.repo.Reset(ctx, j.repo.Head()); err == nil {
		_, err = j.install(ctx)
	}
	if err == nil {
		err = j.repo.Reset(ctx, j.repo.Head())
	}
	if err != nil || j.installed.failure != "" {
		return job, result, err
	}
	if job, err = j.sandboxed(ctx, j.lang.Setup+"\n"+script, false); err == nil {
		j.warm(ctx, job)
		result, err = j.Sandbox.Run(ctx, job)
	}
	return job, result, err
}

// warm starts a job's build cache as a copy of one that only Belay's own script has written to. A failure only leaves it cold.
func (j *Job) warm(ctx context.Context, job sandbox.Job) {
	if _, err := os.Stat(job.Cache()); err == nil || j.lang.Warm == "" {
		return
	}
	shared := filepath.Join(j.Shared, store.Digest(fmt.Append(nil, j.lang.Warm, job.Toolchains, job.Image))[:24])
	if _, err := os.Stat(shared); err != nil {
		j.logf("Compiling the standard library, which later tickets reuse")
		empty := job
		empty.Script, empty.Work = j.lang.Setup+"\n"+j.lang.Warm, filepath.Join(j.dir, "warm")
		if result, err := j.Sandbox.Run(ctx, empty); err != nil || !result.OK() || os.Rename(job.Cache(), shared) != nil {
			return
		}
	}
	_ = os.CopyFS(job.Cache(), os.DirFS(shared))
}

// building returns the script that builds the ticket's sources.
func (j *Job) building() string {
	script := "set --"
	for _, name := range j.sources() {
		script += " " + scaffold.Shell("./"+name)
	}
	return script + "\n" + j.lang.Build + "\n"
}

// compile returns why the head does not build, if it does not.
func (j *Job) compile(ctx context.Context) (failure string, err error) {
	if j.lang.Build == "" {
		return "", nil
	}
	_, result, err := j.execute(ctx, j.building())
	if err == nil {
		err = j.repo.Reset(ctx, j.repo.Head())
	}
	return cmp.Or(j.installed.failure, failed("The build", result)), err
}
