// Package layout checks the rules of the source tree that the linters cannot express.
package layout

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

// The linters keep clocks, I/O and locks out of these packages by name. Goroutines and channels are syntax.
func TestPurePackagesHaveNoConcurrency(t *testing.T) {
	for _, path := range append(sourceBelow(t, "../../pkg/scaler"), sourceBelow(t, "../../pkg/relay/attachment")...) {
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

// sourceBelow lists the Go files at any depth of a folder, less the tests.
func sourceBelow(t *testing.T, folder string) (paths []string) {
	t.Helper()
	err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil || len(paths) == 0 {
		t.Fatalf("no source found in %s: %v", folder, err)
	}
	return paths
}
