package docs

import (
	"io"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// unknown stands for the value of a variable or the output of a command.
const unknown = "unknown-value"

// call is one simple command of a shell block.
type call struct {
	line  int
	words []string
	// heredoc is its input, unless it is piped the output of another command.
	heredoc string
	piped   bool
	// output is the file that its standard output goes to.
	output string
}

// after returns the arguments of a program, which may be started by a wrapper such as `go run` or `hack/cluster run`.
func (c call) after(program ...string) ([]string, bool) {
	words := c.words
	if len(words) > 2 && words[1] == "run" {
		words = words[2:]
	}
	if len(words) < len(program) || !strings.HasSuffix("/"+words[0], "/"+program[0]) || !slices.Equal(words[1:len(program)], program[1:]) {
		return nil, false
	}
	return words[len(program):], true
}

// calls returns the commands of the page's shell blocks, in order.
func (p *page) calls() (calls []call, found faults) {
	for _, block := range p.blocks["sh"] {
		file, err := syntax.NewParser().Parse(strings.NewReader(block.text), "")
		if err != nil {
			found.add(block.line, err)
			continue
		}
		piped := map[*syntax.Stmt]bool{}
		syntax.Walk(file, func(node syntax.Node) bool {
			switch node := node.(type) {
			case *syntax.BinaryCmd:
				piped[node.Y] = node.Op == syntax.Pipe
			case *syntax.Stmt:
				if simple, ok := node.Cmd.(*syntax.CallExpr); ok {
					c := call{line: block.line + int(node.Pos().Line()), piped: piped[node]}
					found.add(c.line, c.fill(simple.Args, node.Redirs))
					calls = append(calls, c)
				}
			}
			return true
		})
	}
	return calls, found
}

func (c *call) fill(words []*syntax.Word, redirects []*syntax.Redirect) (err error) {
	shell := &expand.Config{
		Env:       expand.FuncEnviron(variable),
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return unknown, nil },
		CmdSubst: func(w io.Writer, _ *syntax.CmdSubst) error {
			_, err := io.WriteString(w, unknown)
			return err
		},
	}
	c.words, err = expand.Fields(shell, words...)
	for _, r := range redirects {
		switch {
		case err != nil:
		case r.Hdoc != nil:
			c.heredoc, err = expand.Document(shell, r.Hdoc)
		case r.Op == syntax.RdrOut && r.N == nil:
			c.output, err = expand.Literal(shell, r.Word)
		}
	}
	return err
}

func variable(name string) string {
	if name == "IFS" {
		return " \t\n"
	}
	return unknown
}
