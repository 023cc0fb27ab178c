package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/catalog"
	"belay/internal/rule"
	"belay/internal/scaffold"
	"belay/internal/tool"
	"belay/internal/tree"
)

func scaffoldCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scaffold KIND",
		Short: "Write CI, container, Kubernetes and monitoring files",
		Long: "Write generated files: all of them or none, and never over an existing file without --force.\n\n" +
			"An option may also come from DEVOPS_OS_<KIND>_<OPTION>, as in DEVOPS_OS_GHA_NAME. A flag beats the environment, which beats --custom-values.",
		Args:               cobra.ArbitraryArgs,
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true}, // so that a mistyped kind is the error
	}
	var names []string
	for _, kind := range catalog.Kinds() {
		cmd.AddCommand(kindCommand(kind))
		names = append(names, kind.Name)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return rule.Unknown("kind", args[0], names)
		}
		return cmd.Help()
	}
	return cmd
}

// argumentFlag holds a tool's argument as text, for the tool to check.
type argumentFlag struct{ kind, text string }

func (f *argumentFlag) String() string        { return f.text }
func (f *argumentFlag) Type() string          { return f.kind }
func (f *argumentFlag) Set(text string) error { f.text = text; return nil }

func kindCommand(kind catalog.Kind) *cobra.Command {
	cmd := &cobra.Command{Use: kind.Name, Short: kind.Tool.Title, Args: cobra.NoArgs}
	flags := cmd.Flags()
	kinds := map[string]string{"string": "string", "array": "list", "boolean": "bool", "integer": "int", "number": "float"}
	for _, p := range kind.Tool.Params {
		flag := flags.VarPF(&argumentFlag{kind: kinds[p.Type]}, p.Flag, "", p.Description())
		if p.Type == "boolean" {
			flag.NoOptDefVal = "true"
		}
		if p.Type == "boolean" && p.Default == "true" {
			flags.Bool("no-"+p.Flag, false, "the same as --"+p.Flag+"=false")
			cmd.MarkFlagsMutuallyExclusive(p.Flag, "no-"+p.Flag)
		}
		if p.Choices != nil {
			_ = cmd.RegisterFlagCompletionFunc(p.Flag, cobra.FixedCompletions(p.Choices, cobra.ShellCompDirectiveNoFileComp)) // the flag was just added
		}
	}
	flags.String("output-dir", kind.Dir, "the `FOLDER` to write into")
	if kind.Output != "" {
		flags.String("output", "", "the `PATH` to write in place of "+kind.Output)
		cmd.MarkFlagsMutuallyExclusive("output", "output-dir")
	}
	flags.String("custom-values", "", "a JSON `FILE` of further options, named as the tool's arguments")
	flags.Bool("dry-run", false, "print the files and write nothing")
	flags.Bool("force", false, "overwrite files that exist")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return kindRun{cmd, kind}.run() }
	return cmd
}

type kindRun struct {
	cmd  *cobra.Command
	kind catalog.Kind
}

// option returns a flag's value, else its variable's, and whether either is set.
func (r kindRun) option(name string) (string, bool) {
	flag := r.cmd.Flags().Lookup(name)
	if flag == nil {
		return "", false
	}
	if flag.Changed {
		return flag.Value.String(), true
	}
	value := os.Getenv(strings.ToUpper("DEVOPS_OS_" + r.kind.Name + "_" + strings.ReplaceAll(name, "-", "_")))
	return value, value != ""
}

func (r kindRun) on(flag string) bool {
	value, _ := r.cmd.Flags().GetBool(flag) // a flag that does not exist is off
	return value
}

func (r kindRun) arguments() (json.RawMessage, error) {
	arguments, err := r.customValues()
	if err != nil {
		return nil, err
	}
	words := map[string]string{"1": "true", "yes": "true", "0": "false", "no": "false"}
	for _, p := range r.kind.Tool.Params {
		value, set := r.option(p.Flag)
		if word, ok := words[strings.ToLower(value)]; ok && p.Type == "boolean" {
			value = word
		}
		if r.on("no-" + p.Flag) {
			value, set = "false", true
		}
		if set {
			arguments[p.Name] = value
		}
	}
	return json.Marshal(arguments)
}

func (r kindRun) customValues() (map[string]any, error) {
	values := map[string]any{}
	name, set := r.option("custom-values")
	if !set {
		return values, nil
	}
	raw, err := os.ReadFile(name)
	if err != nil {
		return nil, fmt.Errorf("cannot read --custom-values: %w", err)
	}
	var written map[string]json.RawMessage
	if err := json.Unmarshal([]byte(tree.NewFile(name, raw).Text), &written); err != nil {
		return nil, fmt.Errorf("%s must hold one JSON object of options: %w", name, err)
	}
	var valid []string
	for _, p := range r.kind.Tool.Params {
		valid = append(valid, p.Name)
	}
	for _, key := range slices.Sorted(maps.Keys(written)) {
		if !slices.Contains(valid, key) {
			return nil, fmt.Errorf("%s: %w", name, rule.Unknown("option", key, valid))
		}
		values[key] = written[key]
	}
	return values, nil
}

func (r kindRun) run() error {
	arguments, err := r.arguments()
	if err != nil {
		return err
	}
	result := defaultCaller(r.cmd).Call(r.cmd.Context(), r.kind.Tool, arguments)
	if result.IsError {
		return errors.New(r.inFlags(strings.TrimPrefix(result.Text[0], "Error executing tool "+r.kind.Tool.Name+": ")))
	}
	dir, files := r.place(result.Value.(scaffold.Output).Files)
	if r.on("dry-run") {
		err = r.preview(dir, files)
	} else {
		err = r.write(dir, files)
	}
	if err == nil && len(result.Text) > 1 {
		fmt.Fprintln(r.cmd.ErrOrStderr(), r.inFlags(result.Text[1]))
	}
	return err
}

// inFlags rewords a tool's message for the command line.
func (r kindRun) inFlags(message string) string {
	var pairs []string
	for _, p := range r.kind.Tool.Params {
		pairs = append(pairs, argumentWordings(p)...)
	}
	lines := strings.Split(message, "\n")
	for i, line := range lines {
		if advice, example, ok := strings.Cut(line, `. {"`); ok {
			_, value, _ := strings.Cut(strings.TrimSuffix(example, "}"), ": ")
			lines[i] = advice + ". For example: " + value
		}
	}
	return strings.NewReplacer(pairs...).Replace(strings.Join(lines, "\n"))
}

func argumentWordings(p tool.Param) []string {
	flag := "--" + p.Flag
	return []string{`argument "` + p.Name + `"`, flag, "Set " + p.Name + ":", "Set " + flag + ":"}
}

// place returns the folder to write into, and the files with their paths inside it.
func (r kindRun) place(generated []scaffold.File) (string, []scaffold.File) {
	dir, replaced := ".", ""
	if project, set := r.option("path"); set && r.kind.InProject {
		dir = project
	}
	if output, set := r.option("output"); set && !r.cmd.Flags().Changed("output-dir") {
		dir, replaced = output, r.kind.Output
	} else if folder, set := r.option("output-dir"); set {
		dir, replaced = folder, r.kind.Dir
	}
	files := slices.Clone(generated)
	for i, f := range files {
		if f.Path == replaced {
			dir, files[i].Path = filepath.Split(dir)
		} else {
			files[i].Path = strings.TrimPrefix(f.Path, replaced+"/")
		}
		if files[i].Path == "" { // --output named a folder
			files[i].Path = filepath.Base(f.Path)
		}
	}
	return filepath.Clean(dir), files
}

func (r kindRun) preview(dir string, files []scaffold.File) error {
	changes, err := scaffold.Plan(dir, files)
	for i, change := range changes {
		caveat := ""
		if change == scaffold.Replaced && !r.on("force") {
			caveat = ", with --force"
		}
		fmt.Fprintf(r.cmd.OutOrStdout(), "==> %s (would be %s%s)\n%s", filepath.Join(dir, files[i].Path), change, caveat, files[i].Text)
	}
	return err
}

func (r kindRun) write(dir string, files []scaffold.File) error {
	changes, err := scaffold.Write(dir, files, r.on("force"))
	if errors.Is(err, scaffold.ErrOverwrite) && r.cmd.Flags().Lookup("skip") != nil {
		return fmt.Errorf("%w. --skip leaves a piece out", err)
	}
	for i, change := range changes {
		fmt.Fprintln(r.cmd.OutOrStdout(), change, filepath.Join(dir, files[i].Path))
	}
	return err
}
