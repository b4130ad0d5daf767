// Package layout checks the rules of the source tree that the linters cannot express.
package layout

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
	"testing"
)

// The linters keep clocks, I/O and locks out of these packages by name. Goroutines and channels are syntax.
func TestPurePackagesHaveNoConcurrency(t *testing.T) {
	for _, name := range []string{"scaler", "scaler/*", "scaler/*/*", "relay/attachment"} {
		paths, err := filepath.Glob(filepath.Join("..", "..", "pkg", name, "*.go"))
		if err != nil || len(paths) == 0 {
			t.Fatalf("no source found for package %s: %v", name, err)
		}
		for _, path := range paths {
			if strings.HasSuffix(path, "_test.go") {
				continue
			}
			files := token.NewFileSet()
			file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			for node := range ast.Preorder(file) {
				switch node.(type) {
				case *ast.GoStmt, *ast.ChanType, *ast.SelectStmt:
					t.Errorf("%s: a pure package has no goroutine or channel", files.Position(node.Pos()))
				}
			}
		}
	}
}
