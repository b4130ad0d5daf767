package docs

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func checkLinks(t *testing.T, p *page) (found faults) {
	for _, link := range p.links {
		found.add(link.line, p.follow(t, link.text))
	}
	return found
}

// follow leaves links to other sites alone.
func (p *page) follow(t *testing.T, link string) error {
	to, err := url.Parse(link)
	if err != nil || to.Scheme != "" {
		return err
	}
	target := p
	if to.Path != "" {
		path := filepath.ToSlash(filepath.Join(filepath.Dir(p.path), to.Path))
		if _, err := fs.Stat(repository, path); err != nil {
			return fmt.Errorf("%s is not in the repository", link)
		}
		if to.Fragment == "" || filepath.Ext(path) != ".md" {
			return nil
		}
		target = parsePage(path, read(t, path))
	}
	if !slices.Contains(target.anchors, to.Fragment) {
		return fmt.Errorf("%s names no heading of %s", link, target.path)
	}
	return nil
}

// docsPath matches a path from the root or from a folder below it, but not one in another site's address.
var docsPath = regexp.MustCompile(`(?:^|[^\w/.-]|\.\./|\./)(docs/[\w/.#-]*\w)`)

func checkNamedPaths(t *testing.T, content []byte) (found faults) {
	top := &page{path: "README.md"}
	for i, line := range bytes.Split(content, []byte("\n")) {
		if !bytes.Contains(line, []byte("docs/")) {
			continue
		}
		for _, match := range docsPath.FindAllSubmatch(line, -1) {
			found.add(i+1, top.follow(t, string(match[1])))
		}
	}
	return found
}

func TestPathsThatCodeNames(t *testing.T) {
	for _, path := range filesUnder(t, ".") {
		// Pages have their own check, and this package has faults on purpose.
		if filepath.Ext(path) == ".md" || strings.HasPrefix(path, "test/docs/") {
			continue
		}
		for _, fault := range checkNamedPaths(t, read(t, path)) {
			t.Errorf("%s:%s", path, fault)
		}
	}
}
