//go:build integration

package unittest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"belay/internal/scaffold"
	"belay/internal/scaffold/scaffoldtest"
)

// generated returns the folder of a project with its set-up in it, and the notes.
func generated(t *testing.T, project files, arguments string) (dir, notes string) {
	t.Helper()
	out := scaffoldtest.Run(t, in(project), arguments)
	for name, text := range project {
		out.Files = append(out.Files, scaffold.File{Path: name, Text: text})
	}
	return scaffoldtest.Folder(t, out.Files), fmt.Sprintf("%q", out.Notes)
}

// passes runs a command, whose output must match a pattern: a runner that finds no test may succeed too.
func passes(t *testing.T, dir, command, pattern string) {
	t.Helper()
	if out := scaffoldtest.Exec(t, dir, "sh", "-c", command); !regexp.MustCompile("(?s)" + pattern).MatchString(out) {
		t.Errorf("%s did not print %s:\n%s", command, pattern, out)
	}
}

func TestPythonSetUpPassesOnFirstRun(t *testing.T) {
	project := files{"src/shop.py": "NAME = 'shop'\n", "tests/test_shop.py": "import shop\n\ndef test_name():\n    assert shop.NAME\n"}
	pytest := scaffold.Shell(scaffoldtest.Installed(t, "pytest/bin/pytest"))
	dir, _ := generated(t, project, `{}`)
	passes(t, dir, pytest, `src/shop.py .* 100%.*2 passed`)
	passes(t, dir, pytest+" -p no:pytest_cov", `coverage: not measured.*2 passed`)
	dir, _ = generated(t, project, `{"coverage": false}`)
	passes(t, dir, pytest, `2 passed`)
}

func TestNodeSetUpsPassOnFirstRun(t *testing.T) {
	for _, framework := range []string{"jest", "mocha", "vitest"} {
		for _, c := range []struct{ languages, modules, more, want string }{
			{"javascript", "commonjs", `, "coverage": false`, `1 pass`},
			{"javascript", "module", "", `1 pass.*% Stmts|% Stmts.*1 pass`},
			{"typescript", "commonjs", "", `1 pass.*% Stmts|% Stmts.*1 pass`},
			{"typescript,javascript", "module", `, "coverage": false`, `2 pass`},
		} {
			t.Run(framework+" "+c.languages+" "+c.modules, func(t *testing.T) {
				t.Parallel()
				dir, notes := generated(t, files{"package.json": `{"type": "` + c.modules + `"}`}, fmt.Sprintf(`{"languages": %q, "framework": %q%s}`, c.languages, framework, c.more))
				note := regexp.MustCompile(`--save-dev ([^&]+) && npx ([^"]+)`).FindStringSubmatch(notes)
				// Only the packages that the note names are within the project's reach.
				for _, name := range append(regexp.MustCompile(`\S+`).FindAllString(note[1], -1), ".bin") {
					link := filepath.Join(dir, "node_modules", name)
					if err := os.MkdirAll(filepath.Dir(link), 0o755); err != nil {
						t.Fatal(err)
					}
					if err := os.Symlink(scaffoldtest.Installed(t, "generated/node_modules/"+name), link); err != nil {
						t.Fatal(err)
					}
				}
				passes(t, dir, "PATH=$PWD/node_modules/.bin:$PATH "+note[2], c.want)
				if c.languages != "javascript" {
					scaffoldtest.Exec(t, dir, "node_modules/.bin/tsc", "--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "tests/sample.test.ts")
				}
			})
		}
	}
}

func TestExistingTestsAndBuildStillPass(t *testing.T) {
	dir, _ := generated(t, files{
		"package.json":  `{"scripts": {"test": "jest"}, "jest": {"rootDir": "src", "testRegex": "spec.ts$", "transform": {"ts$": "@swc/jest"}}}`,
		"src/a.spec.ts": `it("is", () => {});`,
	}, `{"languages": "typescript"}`)
	passes(t, scaffoldtest.WithPackages(t, dir), "node_modules/.bin/jest", `Tests: +2 passed`)

	dir, _ = generated(t, files{
		"package.json": "{}", "src/main.ts": "export {};\n",
		"tsconfig.json": `{"compilerOptions": {"rootDir": "src", "outDir": "./build", "module": "nodenext", "skipLibCheck": true}}`,
	}, `{"languages": "typescript", "coverage": false}`)
	passes(t, scaffoldtest.WithPackages(t, dir), "node_modules/.bin/tsc && node build/main.js && node_modules/.bin/jest", `Tests: +1 passed`)

	const test = "import helper, pytest\n\n@pytest.mark.slow\ndef test_a():\n    assert helper.A\n"
	for _, project := range []files{
		{"tests/helper.py": "A = 1\n", "tests/test_a.py": test},
		{"lib/helper.py": "A = 1\n", "tests/test_a.py": test, "pyproject.toml": "[tool.pytest.ini_options]\npythonpath = ['lib']\n"},
	} {
		dir, _ = generated(t, project, `{"coverage": false}`)
		passes(t, dir, scaffold.Shell(scaffoldtest.Installed(t, "pytest/bin/pytest")), `2 passed`)
	}
}

func TestGoSetUpPassesOnFirstRun(t *testing.T) {
	const program = "package main\n\nfunc main() {}\n"
	for _, project := range []files{{"main.go": program}, {"shop.go": "package shop\n"}, {"cmd/shop/main.go": program}} {
		project["go.mod"] = "module shop\n\ngo 1.22\n"
		dir, _ := generated(t, project, `{"languages": "go", "name": "shop-windows"}`)
		passes(t, dir, "go vet ./... && go build -o /dev/null ./... && make -f Makefile.test test coverage", `ok\s+shop\s.*total:`)
	}
}

func TestRustSetUpPassesOnFirstRun(t *testing.T) {
	dir, _ := generated(t, files{"Cargo.toml": "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n", "src/main.rs": "fn main() {}\n"}, `{"languages": "rust"}`)
	passes(t, dir, "make -f Makefile.test", `test sorts \.\.\. ok`)
}

func TestJavaSetUpPassesOnFirstRun(t *testing.T) {
	const pom = `<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
		<properties><maven.compiler.source>17</maven.compiler.source><maven.compiler.target>17</maven.compiler.target></properties>%s</project>`
	const needs = `<dependencies><dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version><scope>test</scope></dependency></dependencies>
		<build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>3.5.4</version></plugin></plugins></build>`
	const ran = `Tests run: 1, Failures: 0`
	for _, c := range []struct{ more, target, want string }{
		{"", "test", ran},
		{fmt.Sprintf(needs, "junit", "junit", "4.13.2"), "test", ran},
		{fmt.Sprintf(needs, "org.junit.jupiter", "junit-jupiter", "5.13.4"), "coverage", ran + `.*Analyzed bundle 'shop' with 1 classes`},
	} {
		dir, _ := generated(t, files{"pom.xml": fmt.Sprintf(pom, c.more), "src/main/java/Shop.java": "public class Shop {}\n"}, `{"languages": "java"}`)
		passes(t, dir, "make -f Makefile.test "+c.target, c.want)
	}
}

func TestGradleSetUpPassesOnFirstRun(t *testing.T) {
	dir, _ := generated(t, files{"settings.gradle": "rootProject.name = 'shop'\n", "src/main/java/Shop.java": "public class Shop {}\n", "build.gradle": `
		plugins { id 'java'; id 'jacoco' }
		repositories { mavenCentral() }
		dependencies { testImplementation 'org.testng:testng:7.11.0' }
		test { useTestNG(); testLogging.events 'passed' }`}, `{"languages": "java"}`)
	passes(t, dir, "make -f Makefile.test coverage && ls build/reports/jacoco/test/html", `trims PASSED.*index\.html`)
}
