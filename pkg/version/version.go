// Package version says which release a program is.
package version

import "runtime/debug"

// release is set by the linker in a release build.
var release string

// Get returns the release, or else what the Go toolchain recorded.
func Get() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
