package main

import (
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
)

// goBreaks reports the changes that would stop an importer of pkg/apis or pkg/client from compiling. No other Go name is promised.
func goBreaks(release, checkout tree) []string {
	var breaks []string
	for _, change := range apidiff.ModuleChanges(release.importable(), checkout.importable()).Changes {
		// As in Kubernetes, a resource may gain a list, although its struct then no longer works with ==.
		if !change.Compatible && !strings.HasSuffix(change.Message, "old is comparable, new is not") {
			breaks = append(breaks, "Go name "+change.Message)
		}
	}
	slices.Sort(breaks)
	return breaks
}

func (t tree) importable() *apidiff.Module {
	module := &apidiff.Module{}
	for _, pkg := range t.packages {
		if path := pkg.PkgPath + "/"; strings.Contains(path, "/pkg/apis/") || strings.Contains(path, "/pkg/client/") {
			module.Packages = append(module.Packages, pkg.Types)
		}
	}
	return module
}
