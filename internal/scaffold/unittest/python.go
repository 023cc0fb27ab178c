package unittest

import (
	"cmp"
	"path"
	"strings"

	"belay/internal/scaffold"
)

// pythonView is what the templates see.
type pythonView struct {
	Options
	// Fixture says that the sample may use the fixture of the generated conftest.py.
	Fixture bool
	// Fresh says that the project has no tests, so no setting can break one.
	Fresh bool
}

// configuring returns the first file that holds its section. Each pair is a file and a section, which is empty if the whole file counts.
func (s *setup) configuring(pairs ...[2]string) string {
	for _, p := range pairs {
		if s.root.Has(p[0]) && s.mentions(p[0], p[1]) {
			return p[0]
		}
	}
	return ""
}

func (s *setup) python() {
	const usual = "tests/test_sample.py"
	model := s.find(func(file string) bool {
		return named(file, "test_*.py", "*_test.py") && !named(file, "test_sample.py", "sample_test.py")
	})
	// An earlier run's files are generated again, not taken for the project's own.
	ours := s.mentions("conftest.py", "Fixtures that all of the tests of")
	config := s.configuring([2]string{"pytest.toml"}, [2]string{".pytest.toml"}, [2]string{".pytest.ini"},
		[2]string{"pyproject.toml", "[tool.pytest"}, [2]string{"tox.ini", "[pytest]"}, [2]string{"setup.cfg", "[tool:pytest]"})
	if !ours {
		config = cmp.Or(config, s.configuring([2]string{"pytest.ini"}, [2]string{"conftest.py"}))
	}
	v := pythonView{Options: s.Options, Fixture: config == "", Fresh: model == "" && !s.root.Has("tests.py")}
	sample := usual
	if model != "" {
		sample = path.Join(path.Dir(model), map[bool]string{true: "test_sample.py", false: "sample_test.py"}[strings.HasPrefix(path.Base(model), "test_")])
	}
	packages, command := "pytest", "pytest"
	if s.Coverage {
		packages += " pytest-cov"
	}
	if config != "" {
		s.kept(config, "pytest", sample)
		if s.Coverage {
			command += " --cov"
		}
	} else {
		s.configurePytest(v, ours)
	}
	s.add(sample, "sample-python", v)
	s.note("Run the Python tests with: pip install %s && %s", packages, command)
}

func (s *setup) configurePytest(v pythonView, ours bool) {
	s.add("pytest.ini", "pytest", v)
	s.add("conftest.py", "conftest", v)
	if v.Fresh { // it changes how the tests beside it import each other
		s.files = append(s.files, scaffold.File{Path: "tests/__init__.py"})
	}
	measured := s.configuring([2]string{"pyproject.toml", "[tool.coverage"}, [2]string{"setup.cfg", "[coverage:"}, [2]string{"tox.ini", "[coverage:"}) != ""
	if s.Coverage && !measured && (ours || !s.root.Has(".coveragerc")) {
		s.add(".coveragerc", "coveragerc", v)
	}
}
