package docs

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// page is the parts of a Markdown file that are checked.
type page struct {
	path    string
	anchors []string
	// links has those of images too, and spans is the code within sentences.
	links, spans []excerpt
	// blocks is the fenced code, by language.
	blocks map[string][]excerpt
}

type excerpt struct {
	line int
	text string
}

func parsePage(path string, source []byte) *page {
	p := &page{path: path, blocks: map[string][]excerpt{}}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // It fails only if this function does.
		if !entering {
			return ast.WalkContinue, nil
		}
		here := func(text string) excerpt {
			return excerpt{1 + bytes.Count(source[:max(node.Pos(), 0)], []byte("\n")), text}
		}
		switch node := node.(type) {
		case *ast.Heading:
			p.addAnchor(plainText(node, source))
		case *ast.Link:
			p.links = append(p.links, here(string(node.Destination)))
		case *ast.Image:
			p.links = append(p.links, here(string(node.Destination)))
		case *ast.CodeSpan:
			p.spans = append(p.spans, here(plainText(node, source)))
		case *ast.FencedCodeBlock:
			language := string(node.Language(source))
			if usual, ok := otherNames[language]; ok {
				language = usual
			}
			p.blocks[language] = append(p.blocks[language], here(string(node.Lines().Value(source))))
		}
		return ast.WalkContinue, nil
	})
	return p
}

var (
	otherNames  = map[string]string{"bash": "sh", "shell": "sh", "yml": "yaml"}
	notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)
)

// addAnchor names a heading as GitHub does.
func (p *page) addAnchor(heading string) {
	base := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	anchor := base
	for n := 1; slices.Contains(p.anchors, anchor); n++ {
		anchor = fmt.Sprintf("%s-%d", base, n)
	}
	p.anchors = append(p.anchors, anchor)
}

func plainText(node ast.Node, source []byte) string {
	if leaf, ok := node.(*ast.Text); ok {
		return string(leaf.Value(source))
	}
	var all strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all.WriteString(plainText(child, source))
	}
	return all.String()
}
