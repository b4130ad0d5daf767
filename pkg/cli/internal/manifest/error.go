package manifest

import (
	"fmt"
	"strings"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
)

// Position is a place in a file. Line 0 is the file as a whole.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Error is a fault in the input.
type Error struct {
	Position
	Message string
}

func (e *Error) Error() string { return display.Escaped(e.Position.String() + ": " + e.Message) }

// Errors is every fault that a read found.
type Errors []*Error

func (e Errors) Error() string {
	lines := make([]string, len(e))
	for i, err := range e {
		lines[i] = err.Error()
	}
	return strings.Join(lines, "\n")
}
