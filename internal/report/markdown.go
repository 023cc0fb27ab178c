package report

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"belay/internal/audit/engine"
	"belay/internal/rule"
)

// openFindings is the most findings that are shown unfolded.
const openFindings = 10

// plainWord matches a word that neither Markdown nor a forge turns into markup, a link, a mention or an emoji.
var plainWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[("']*[\pL\pN]+(?:['-]\pL+)*[)"'.,;:?]*$`)
})

func writeMarkdown(w io.Writer, r *engine.Result, opts Options) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "## Belay\n\n%s", Summary(r))
	if len(r.Unchecked) > 0 {
		fmt.Fprintf(out, " **%d unchecked**, listed at the end.", len(r.Unchecked))
	}
	fmt.Fprintln(out)
	folded := len(r.Findings) > openFindings
	if folded {
		fmt.Fprint(out, "\n| Worst | Rule | Findings |\n|---|---|--:|\n")
		for _, g := range byRule(r.Findings) {
			fmt.Fprintf(out, "| %s | `%s` | %d |\n", badge(g.Worst), g.Name, len(g.Findings))
		}
		fmt.Fprint(out, "\n<details><summary>Each finding, by file</summary>\n")
	}
	for _, g := range byFile(r.Findings) {
		fmt.Fprintf(out, "\n### %s\n", code(opts.inRepository(g.Name)))
		for _, f := range g.Findings {
			markdownFinding(out, f)
		}
	}
	if folded {
		fmt.Fprint(out, "\n</details>\n")
	}
	if len(r.Unchecked) > 0 {
		fmt.Fprint(out, "\n### Not checked\n\n")
	}
	for _, u := range r.Unchecked {
		fmt.Fprintf(out, "- %s: %s\n", code(opts.inRepository(u.File)), prose(u.Reason))
	}
	return out.Flush()
}

func markdownFinding(w io.Writer, f engine.Finding) {
	fmt.Fprintf(w, "\n- %s, line %d: %s (`%s`)\n", badge(f.Severity), f.Line, prose(f.Message), f.Rule)
	if line := strings.TrimSpace(f.Excerpt.Before + f.Excerpt.Marked + f.Excerpt.After); line != "" {
		fence := strings.Repeat("`", max(backticks(line)+1, 3))
		fmt.Fprintf(w, "\n  %s\n  %s\n  %[1]s\n", fence, line)
	}
	fmt.Fprintf(w, "\n  **To fix:** %s", prose(f.Help))
	if flags := fixFlags(f); flags != "" {
		fmt.Fprintf(w, " `belay audit %s` does it.", flags)
	}
	fmt.Fprintln(w)
}

func badge(s rule.Severity) string {
	return [...]string{rule.Low: "🔵", rule.Medium: "🟡", rule.High: "🔴", rule.Critical: "🟣"}[s] + " **" + s.String() + "**"
}

// prose returns a line of text with all but its plain words as code. Backslashes would not stop mentions or bare links.
func prose(text string) string {
	var parts, run []string
	flush := func() {
		if len(run) == 0 {
			return
		}
		whole := strings.Join(run, " ")
		body := strings.TrimRight(whole, ".,;:")
		parts, run = append(parts, code(body)+whole[len(body):]), nil
	}
	for word := range strings.FieldsSeq(text) {
		if assigned := len(run) > 0 && run[len(run)-1] == "="; !assigned && plainWord().MatchString(word) {
			flush()
			parts = append(parts, word)
		} else {
			run = append(run, word)
		}
	}
	flush()
	return strings.Join(parts, " ")
}

// code returns a line of text as a code span.
func code(text string) string {
	if text == "" {
		return ""
	}
	n := backticks(text)
	if n > 0 {
		text = " " + text + " "
	}
	quote := strings.Repeat("`", n+1)
	return quote + text + quote
}

// backticks returns the length of the longest run of them in a text.
func backticks(text string) (longest int) {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	return longest
}
