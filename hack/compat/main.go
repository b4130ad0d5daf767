// Compat compares a checkout with a release, and lists what the release's users would miss: Go names of the API,
// flags, fields of resources and JSON keys. hack/verify-release.sh runs it.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"slices"

	"golang.org/x/tools/go/packages"
)

// tree is the source of one version.
type tree struct {
	root     string
	packages []*packages.Package
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: compat RELEASE CHECKOUT")
	}
	breaks, err := compare(os.Args[1], os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	for _, line := range breaks {
		fmt.Println(line)
	}
	if len(breaks) > 0 {
		log.Fatal("These changes would break what was written against the last release.")
	}
}

func compare(releaseRoot, checkoutRoot string) ([]string, error) {
	release, releaseErr := load(releaseRoot)
	checkout, checkoutErr := load(checkoutRoot)
	if err := errors.Join(releaseErr, checkoutErr); err != nil {
		return nil, err
	}
	flags, flagsErr := gone(release, checkout, listFlags)
	fields, fieldsErr := gone(release, checkout, listFields)
	return slices.Concat(goBreaks(release, checkout), flags, fields, jsonBreaks(release, checkout)), errors.Join(flagsErr, fieldsErr)
}

// load reads the tree's own packages from source, and their dependencies from the build cache.
func load(root string) (tree, error) {
	loaded, err := packages.Load(&packages.Config{Dir: root, Mode: packages.LoadSyntax}, "./pkg/...")
	if err == nil && packages.PrintErrors(loaded) > 0 {
		err = fmt.Errorf("%s does not compile", root)
	}
	return tree{root, loaded}, err
}

// gone reports what list finds in the release and not in the checkout.
func gone(release, checkout tree, list func(root string) ([]string, error)) ([]string, error) {
	before, beforeErr := list(release.root)
	after, afterErr := list(checkout.root)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return nil, err
	}
	var breaks []string
	for _, name := range missing(before, after) {
		breaks = append(breaks, name+": removed")
	}
	return breaks, nil
}

func missing(before, after []string) []string {
	return slices.DeleteFunc(slices.Clone(before), func(name string) bool { return slices.Contains(after, name) })
}
