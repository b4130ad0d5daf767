// Command kn-headroom is Headroom's command line: a kn plugin that also runs alone.
package main

import (
	"os"

	"github.com/headroom-autoscaler/headroom/pkg/cli"
)

func main() {
	os.Exit(cli.Main())
}
