package project

import (
	"path"
	"strings"
)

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
