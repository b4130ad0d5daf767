// Package docs checks the repository's Markdown: that its links resolve, that its examples pass lint and run, and that the
// reference names all that the code defines. It needs no cluster.
package docs

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The root is absolute, because the commands run in another folder, and so that `go test` sees which files its cached result rests on.
var (
	root, _    = filepath.Abs("../..")
	repository = os.DirFS(root)
)

// check returns what is wrong with a page.
type check func(*testing.T, *page) faults

var checks = map[string]check{"links": checkLinks, "yaml": checkYAML, "commands": checkCommands, "make": checkMakeTargets}

func TestPages(t *testing.T) {
	for _, path := range filesUnder(t, ".") {
		if filepath.Ext(path) != ".md" {
			continue
		}
		p := parsePage(path, read(t, path))
		for name, check := range checks {
			t.Run(name+"/"+path, func(t *testing.T) {
				for _, fault := range check(t, p) {
					t.Errorf("%s:%s", path, fault)
				}
			})
		}
	}
}

type fault struct {
	line int
	err  error
}

func (f fault) String() string { return fmt.Sprintf("%d: %v", f.line, f.err) }

type faults []fault

// add passes over a nil error.
func (f *faults) add(line int, err error) {
	if err != nil {
		*f = append(*f, fault{line, err})
	}
}

// filesUnder leaves out what builds and tools have made. It does not ask git, so that the tests run in a source archive too.
func filesUnder(t *testing.T, top string) (paths []string) {
	t.Helper()
	err := fs.WalkDir(repository, top, func(path string, entry fs.DirEntry, err error) error {
		hidden := strings.HasPrefix(path, ".") && !slices.Contains([]string{".", ".ci", ".github"}, path)
		switch {
		case err != nil:
			return err
		case entry.Type().IsRegular():
			paths = append(paths, path)
		case entry.IsDir() && path == entry.Name() && (hidden || path == "bin" || path == "dist"):
			return fs.SkipDir
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := fs.ReadFile(repository, path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}
