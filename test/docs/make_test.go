package docs

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var makeRule = regexp.MustCompile(`(?m)^([a-z][\w -]*):(?:[^=]|$)`)

// checkMakeTargets looks at shell blocks, and at code within sentences.
func checkMakeTargets(t *testing.T, p *page) (found faults) {
	var targets []string
	for _, path := range append(filesUnder(t, "hack/make"), "Makefile") {
		for _, rule := range makeRule.FindAllSubmatch(read(t, path), -1) {
			targets = append(targets, strings.Fields(string(rule[1]))...)
		}
	}
	calls, _ := p.calls() // checkCommands reports a block that does not parse.
	for _, span := range p.spans {
		calls = append(calls, call{line: span.line, words: strings.Fields(span.text)})
	}
	for _, c := range calls {
		args, _ := c.after("make")
		for _, arg := range args {
			if strings.Contains(arg, "=") {
				break // Variables come last, and in a sentence their values may have spaces.
			}
			if !strings.HasPrefix(arg, "-") && !slices.Contains(targets, arg) {
				found.add(c.line, fmt.Errorf("make has no target %q", arg))
			}
		}
	}
	return found
}
