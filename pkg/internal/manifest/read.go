// Package manifest reads Kubernetes objects from files as kubectl would, and
// remembers the line that each field came from.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxBytes is the largest file that is read.
const maxBytes = 16 << 20

// Read returns the objects in paths, in order. A path is a file, "-" for
// stdin, or a folder, which gives every .yaml, .yml and .json file below it
// except hidden ones. Documents that are not Kubernetes objects are skipped.
//
// A bad file does not stop it: it returns what it could read, and an Errors.
func Read(paths []string, stdin io.Reader) ([]Object, error) {
	var r reading
	for _, path := range paths {
		if path == "-" {
			r.stream("<stdin>", stdin)
		} else if info, err := os.Stat(path); err == nil && info.IsDir() {
			r.folder(path)
		} else {
			r.file(path)
		}
	}
	if len(r.errors) > 0 {
		return r.objects, r.errors
	}
	return r.objects, nil
}

type reading struct {
	objects []Object
	errors  Errors
}

func (r *reading) fail(name string, err error) {
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	r.errors = append(r.errors, &Error{Position{File: name}, err.Error()})
}

func (r *reading) folder(dir string) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		r.fail(dir, err)
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir():
			r.folder(path)
		case slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			// Opening a pipe that nobody asked for could block for ever.
			if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() {
				r.file(path)
			}
		}
	}
}

func (r *reading) file(path string) {
	f, err := os.Open(path)
	if err != nil {
		r.fail(path, err)
		return
	}
	defer f.Close()
	r.stream(path, f)
}

func (r *reading) stream(name string, in io.Reader) {
	data, err := io.ReadAll(io.LimitReader(in, maxBytes+1))
	if err == nil && len(data) > maxBytes {
		err = fmt.Errorf("larger than %d MiB; split it", maxBytes>>20)
	}
	if err != nil {
		r.fail(name, err)
		return
	}
	documents, fault := parse(toUTF8(data))
	for _, document := range documents {
		r.collect(name, document, "", "")
	}
	if fault != nil {
		fault.File = name
		r.errors = append(r.errors, fault)
	}
}

// collect adds the object n or, if it is a list, its items. The items of a
// typed list may leave out their apiVersion and kind.
func (r *reading) collect(file string, n *node, apiVersion, kind string) {
	for _, item := range n.items {
		r.collect(file, item, apiVersion, kind)
	}
	if n.kind != mapping {
		return
	}
	if n.field("kind") != nil {
		apiVersion, kind = n.textAt("apiVersion"), n.textAt("kind")
	}
	if itemKind, isList := strings.CutSuffix(kind, "List"); isList && n.field("items") != nil {
		r.collect(file, n.field("items"), apiVersion, itemKind)
	} else if kind != "" {
		r.objects = append(r.objects, Object{
			APIVersion: apiVersion, Kind: kind,
			Namespace: n.textAt("metadata", "namespace"), Name: n.textAt("metadata", "name"),
			file: file, root: n,
		})
	} else if n.field("apiVersion") != nil && n.field("metadata") != nil {
		r.errors = append(r.errors, &Error{Position{file, n.line}, "the object has no kind"})
	}
}
