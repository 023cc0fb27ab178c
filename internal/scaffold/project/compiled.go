package project

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"belay/internal/scaffold"
)

func readGo(p *Part) bool {
	if !p.Has("go.mod") {
		return false
	}
	p.manifest, p.Locked = p.Text("go.mod"), p.Has("go.sum")
	p.Name = capture(`(?m)^\s*module\s+"?([^\s"]+?)(?:/v\d+)?"?\s*(?://.*)?$`, p.manifest)
	p.Frameworks = mentioned(p.manifest, "gin=github.com/gin-gonic/gin", "echo=github.com/labstack/echo", "chi=github.com/go-chi/chi", "fiber=github.com/gofiber/fiber")
	if p.Locked && !p.Mentions("=> .") && !p.Has("go.work", "vendor") {
		p.Manifests = []string{"go.mod", "go.sum"}
	}
	return true
}

// safe reports whether a path or name from the repository can stand in a command as it is.
func safe(text string) bool {
	_, err := scaffold.RelPath("").Check("./" + text)
	return err == nil && text != "" && text[0] != '-'
}

// likeliest returns the candidate that is named after the project or like a server, else the first.
func (p Part) likeliest(candidates []string) string {
	candidates = slices.DeleteFunc(scaffold.Unique(candidates), func(c string) bool { return !safe(c) })
	if len(candidates) == 0 {
		return ""
	}
	chosen := candidates[0]
	for _, name := range []string{"web", "api", "server", path.Base(p.Name), "."} {
		if i := slices.IndexFunc(candidates, func(c string) bool { return path.Base(c) == name }); i >= 0 {
			chosen = candidates[i]
		}
	}
	if len(candidates) > 1 {
		p.repo.Note("The project has %d programs, and the image starts %s.", len(candidates), chosen)
	}
	return chosen
}

func goService(p Part) Service {
	s := Service{Cgo: p.Mentions("mattn/go-sqlite3") || p.Mentions("confluent-kafka-go")}
	sources, isMain := p.sources(".go"), regexp.MustCompile(`(?m)^func main\(\)`)
	var mains []string
	for _, src := range sources {
		if isMain.MatchString(src.text) && !strings.Contains(src.text, "//go:build ignore") {
			mains = append(mains, path.Dir(src.path))
		}
		s.Cgo = s.Cgo || strings.Contains(src.text, "\nimport \"C\"")
	}
	s.Main, s.Assets = p.likeliest(mains), p.named(sources)
	s.findPort(p, sources)
	return s
}

type cargoManifest struct {
	Package struct{ Name string }
	Bin     []struct{ Name string }
}

func readRust(p *Part) bool {
	if !p.Has("Cargo.toml") {
		return false
	}
	var doc cargoManifest
	p.manifest = p.decodeTOML("Cargo.toml", &doc)
	p.Name, p.Locked = doc.Package.Name, p.Has("Cargo.lock")
	p.Frameworks = mentioned(p.manifest, "axum", "actix-web", "rocket", "warp")
	return true
}

func rustService(p Part) Service {
	var s Service
	sources := p.sources(".rs")
	s.findPort(p, sources)
	var binaries []string
	crates := map[string]string{}
	for _, src := range sources {
		crate, file, ok := strings.Cut("./"+src.path, "/src/")
		name, inBin := strings.CutPrefix(strings.TrimSuffix(strings.TrimSuffix(file, ".rs"), "/main"), "bin/")
		if crate = path.Clean(crate); !ok || !safe(crate) || file != "main.rs" && (!inBin || strings.Contains(name, "/")) {
			continue
		}
		if !inBin {
			var doc cargoManifest
			p.decodeTOML(path.Join(crate, "Cargo.toml"), &doc)
			if name = doc.Package.Name; len(doc.Bin) > 0 {
				name = doc.Bin[0].Name
			}
		}
		binaries, crates[name] = append(binaries, name), crate
	}
	s.Main = p.likeliest(binaries)
	s.Module, s.Assets = crates[s.Main], p.named(sources)
	return s
}

func readJava(p *Part) bool {
	switch script := p.first("build.gradle.kts", "build.gradle"); {
	case p.Has("pom.xml"):
		p.manifest = p.Text("pom.xml")
		own := regexp.MustCompile(`(?s)<!--.*?-->|<parent>.*?</parent>`).ReplaceAllString(p.manifest, "")
		p.Name = capture(`<artifactId>\s*([^<\s]+)`, own)
	case p.Has(script, "settings.gradle.kts", "settings.gradle"):
		p.Manager, p.manifest = Gradle, p.Text(script)
		p.Name = capture(`rootProject\.name\s*=\s*["']([^"']+)`, p.Text(p.first("settings.gradle.kts", "settings.gradle")))
	default:
		return false
	}
	folders := p.folders()
	for _, dir := range folders[:min(len(folders), MaxFolders)] {
		module := p.repo.Folder(dir)
		if script := module.first("pom.xml", "build.gradle.kts", "build.gradle"); script != "" && safe(dir) {
			p.modules, p.manifest = append(p.modules, dir), p.manifest+"\n"+module.Text(script)
		}
	}
	p.Frameworks = mentioned(p.manifest, "spring-boot=org.springframework.boot", "quarkus=io.quarkus")
	return true
}

func javaService(p Part) Service {
	var s Service
	sources := p.sources(".java", ".properties", ".yml", ".yaml")
	sources = slices.DeleteFunc(sources, func(src source) bool { return !strings.Contains(src.path, "src/main/") })
	s.findPort(p, sources)
	isMain := regexp.MustCompile(`\bvoid\s+main\s*\(`)
	var classes []string
	modules := map[string]string{}
	for _, src := range sources {
		if name, ok := strings.CutSuffix(path.Base(src.path), ".java"); ok && isMain.MatchString(src.text) {
			class := strings.TrimPrefix(capture(`(?m)^\s*package\s+([\w.]+)`, src.text)+"."+name, ".")
			classes = append(classes, class)
			if module, _, _ := strings.Cut(src.path, "/src/main/"); module != src.path && safe(module) {
				modules[class] = module
			}
		}
	}
	s.Main = cmp.Or(capture(`<mainClass>\s*([\w.]+)\s*<`, p.manifest), p.likeliest(classes))
	s.Module = modules[s.Main]
	return s
}
