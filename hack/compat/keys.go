package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// unpromised matches the release's packages whose JSON is Kubernetes' own, such as patches, or is in a resource definition.
var unpromised = regexp.MustCompile(`/pkg/(admission|apis/.*|internal/memapi|reconciler/(autoscaler|inquiry|internal/apitest))$`)

// format is a struct with JSON tags. Its keys are paths, such as "revisions.name".
type format struct {
	pkg, place string
	keys       []string
}

// jsonBreaks wants, for each format of the release, one in the checkout that has all its keys. So types may move and be renamed.
func jsonBreaks(release, checkout tree) []string {
	var breaks []string
	present := checkout.formats()
	for _, released := range release.formats() {
		if unpromised.MatchString(released.pkg) {
			continue
		}
		fewest := released.keys
		for _, candidate := range present {
			if lost := missing(released.keys, candidate.keys); len(lost) < len(fewest) {
				fewest = lost
			}
		}
		for _, key := range fewest {
			breaks = append(breaks, fmt.Sprintf("JSON key %s, at the release's %s: removed", key, released.place))
		}
	}
	return breaks
}

func (t tree) formats() []format {
	var formats []format
	for _, pkg := range t.packages {
		for _, file := range pkg.Syntax {
			for node := range ast.Preorder(file) {
				if literal, ok := node.(*ast.StructType); ok && slices.ContainsFunc(literal.Fields.List, tagged) {
					at := pkg.Fset.Position(literal.Pos())
					place := fmt.Sprintf("%s:%d", strings.TrimPrefix(at.Filename, t.root+"/"), at.Line)
					formats = append(formats, format{pkg.PkgPath, place, keys(pkg.TypesInfo.TypeOf(literal), "", nil)})
				}
			}
		}
	}
	return formats
}

func tagged(field *ast.Field) bool {
	return field.Tag != nil && strings.Contains(field.Tag.Value, `json:"`)
}

// keys lists the paths that encoding/json writes for a type. enclosing ends the walk of a recursive one.
func keys(t types.Type, prefix string, enclosing []types.Type) []string {
	if slices.Contains(enclosing, t) {
		return nil
	}
	enclosing = append(enclosing, t)
	switch t := t.Underlying().(type) {
	case interface{ Elem() types.Type }:
		return keys(t.Elem(), prefix, enclosing)
	case *types.Struct:
		var paths []string
		for i := range t.NumFields() {
			field := t.Field(i)
			name, _, _ := strings.Cut(reflect.StructTag(t.Tag(i)).Get("json"), ",")
			if field.Embedded() && name == "" {
				paths = append(paths, keys(field.Type(), prefix, enclosing)...)
			} else if field.Exported() && name != "-" {
				path := prefix + cmp.Or(name, field.Name())
				paths = append(append(paths, path), keys(field.Type(), path+".", enclosing)...)
			}
		}
		return paths
	default:
		return nil
	}
}
