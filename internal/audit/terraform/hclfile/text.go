package hclfile

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// MaxTextParts is the most parts in one string, heredoc or template. A line end, "$" or "%" starts
// a part, and HCL's parser joins them in a time that grows with the square of their number.
const MaxTextParts = 20_000

var errLongText = fmt.Errorf("a string or template in it has more than the limit of %d lines, counting each $ and %% as one: read the text with file()", MaxTextParts)

func mayHoldLongText(text string) bool {
	return strings.Count(text, "\n")+2*(strings.Count(text, "$")+strings.Count(text, "%")) >= MaxTextParts
}

func checkTexts(tokens hclsyntax.Tokens) error {
	parts := []int{0} // of each open text, after those of a template file
	for _, t := range tokens {
		switch last := len(parts) - 1; t.Type {
		case hclsyntax.TokenOQuote, hclsyntax.TokenOHeredoc:
			parts = append(parts, 0)
		case hclsyntax.TokenCQuote, hclsyntax.TokenCHeredoc:
			parts = parts[:max(last, 1)]
		case hclsyntax.TokenQuotedLit, hclsyntax.TokenStringLit:
			if parts[last]++; parts[last] > MaxTextParts {
				return errLongText
			}
		}
	}
	return nil
}
