package unittest_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"belay/internal/scaffold/scaffoldtest"
)

func TestWhatTheProjectHasKeepsWorking(t *testing.T) {
	const vitest, mocha = `{"devDependencies": {"vitest": "5"}}`, `{"scripts": {"test": "nyc mocha"}}`
	for _, c := range []struct {
		language   string
		project    files
		want, note string
	}{
		{"typescript", files{
			"package.json": `{"scripts": {"test": "jest"}, "jest": {"rootDir": "src"}}`, "tsconfig.json": "{}",
			"src/main.ts": "", "src/app.spec.ts": "", "e2e/login.spec.ts": "", "test/app.e2e-spec.ts": "",
		}, "src/sample.spec.ts", "package.json"},
		{"typescript", files{"jest.config.ts": ""}, "tests/sample.test.ts", "jest.config.ts"},
		{"typescript", files{"jest.config.js": "", "lib/__tests__/a.js": ""}, "lib/__tests__/sample.test.js", "jest.config.js"},
		{"typescript", files{"package.json": vitest, "vite.config.ts": "export default { test: {} }", "src/App.test.tsx": ""}, "src/sample.test.tsx", "vite.config.ts"},
		{"javascript", files{"package.json": mocha, "test/a.js": ""}, "test/sample.test.js", "package.json"},
		{"javascript", files{".mocharc.yml": ""}, "tests/sample.test.js", ".mocharc.yml"},
		{"javascript", files{"package.json": mocha, ".nycrc": ""}, ".mocharc.js tests/sample.test.js", ""},
		{"javascript", files{"jest.config.js": "", "tests/sample.test.js": "", "node_modules/a/a.test.js": ""}, "jest.config.js tests/sample.test.js", ""},

		{"typescript", files{"tsconfig.json": "\ufeff{ // all\r\n\"compilerOptions\": {},}", "scripts/a.ts": "", "src/app/main.ts": ""}, "jest.config.js src/app/sample.test.ts", ""},
		{"typescript", files{"tsconfig.json": `{"include": ["./**/*"], "compilerOptions": {"rootDir": "./lib"}}`, "bin/a.ts": "", "lib/a.ts": ""}, "jest.config.js lib/sample.test.ts", ""},
		{"typescript", files{"tsconfig.json": `{"include": ["src"]}`, "src/main.ts": ""}, "jest.config.js tests/sample.test.ts", ""},
		{"typescript", files{"tsconfig.json": `{"compilerOptions": {"noEmit": true}}`, "pages/index.ts": ""}, "jest.config.js tests/sample.test.ts", ""},
		{"typescript", files{"tsconfig.json": `{"compilerOptions": {"allowJs": true}}`, "src/main.ts": ""}, "jest.config.js src/sample.test.ts", "allowJs"},
		{"typescript", files{"tsconfig.json": `{`}, "jest.config.js tests/sample.test.ts", "tsconfig.json was not read"},

		{"python", files{"pyproject.toml": "[tool.pytest.ini_options]"}, "tests/test_sample.py", "pyproject.toml"},
		{"python", files{"tox.ini": "[pytest]", "shop/tests/test_a.py": ""}, "shop/tests/test_sample.py", "tox.ini"},
		{"python", files{"pytest.ini": "", "test/a_test.py": ""}, "test/sample_test.py", "pytest.ini"},
		{"python", files{"pyproject.toml": "[tool.coverage.run]", "tests/test_a.py": ""}, "conftest.py pytest.ini tests/test_sample.py", ""},
		{"python", files{"conftest.py": ""}, "tests/test_sample.py", "conftest.py"},
		{"java", files{"pom.xml": "", "src/test/java/shop/ShopTests.java": ""}, "Makefile.test", "ShopTests.java"},
	} {
		out := scaffoldtest.Run(t, in(c.project), `{"languages": "`+c.language+`"}`)
		var paths []string
		for _, f := range out.Files {
			paths = append(paths, f.Path)
		}
		if slices.Sort(paths); strings.Join(paths, " ") != c.want || !strings.Contains(fmt.Sprint(out.Notes), c.note) {
			t.Errorf("%q gave %s and %q, want %s and %q", c.project, paths, out.Notes, c.want, c.note)
		}
	}
}

func TestASecondRunChangesNothing(t *testing.T) {
	for _, project := range []files{
		{}, {"tsconfig.json": "{}", "src/main.ts": "", "tests/test_a.py": ""},
		{"package.json": `{"jest": {}}`, "src/a.spec.ts": "", "tox.ini": "[pytest]", "a_test.py": ""},
	} {
		const arguments = `{"languages": "python,typescript,go,rust,java"}`
		first := scaffoldtest.Run(t, in(project), arguments).Files
		for _, f := range first {
			project[f.Path] = f.Text
		}
		if second := scaffoldtest.Run(t, in(project), arguments).Files; !slices.Equal(first, second) {
			t.Errorf("the first run gave %q, and the second %q", first, second)
		}
	}
}

func TestASecondRunnerIsRefused(t *testing.T) {
	scaffoldtest.Refuses(t, in(files{"package.json": `{"jest": {}}`}), `{"languages": "javascript", "framework": "vitest"}`, "package.json sets up jest")
	scaffoldtest.Refuses(t, in(files{"package.json": `{"scripts": {"test": "node --test"}}`, "a.test.js": ""}), `{"languages": "javascript"}`, "another runner")
	scaffoldtest.Run(t, in(files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`, "a.test.js": ""}), `{"languages": "javascript"}`)
}

func TestASearchThatIsCutSaysSo(t *testing.T) {
	project := files{}
	for i := range 501 {
		project[fmt.Sprint(i, "/a.py")] = ""
	}
	if notes := scaffoldtest.Run(t, in(project), `{}`).Notes; !strings.Contains(fmt.Sprint(notes), "first 500 folders") {
		t.Errorf("the notes are %q", notes)
	}
}
