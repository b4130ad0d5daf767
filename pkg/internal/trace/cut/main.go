// Command cut prints a part of a trace as plain seconds, small enough for a
// test cluster to replay.
package main

import (
	"bufio"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/internal/trace"
	"github.com/headroom-autoscaler/headroom/pkg/internal/trace/shapes"
)

func main() {
	log.SetFlags(0)
	path := flag.String("trace", "", "trace to read (default: generated bursts)")
	from := flag.Duration("from", 0, "start of the part")
	length := flag.Duration("for", 4*time.Minute, "its length")
	every := flag.Int("every", 1, "keep one request in this many")
	flag.Parse()

	requests, err := read(*path, *from+*length)
	if err != nil {
		log.Fatal(err)
	}
	requests = slices.DeleteFunc(requests, func(r trace.Request) bool { return r.Arrival < *from || r.Arrival >= *from+*length })
	out := bufio.NewWriter(os.Stdout)
	fmt.Fprintln(out, "arrival,duration")
	for group := range slices.Chunk(requests, max(1, *every)) {
		fmt.Fprintf(out, "%.6f,%.6f\n", (group[0].Arrival - requests[0].Arrival).Seconds(), group[0].Duration.Seconds())
	}
	if err := out.Flush(); err != nil {
		log.Fatal(err)
	}
}

func read(path string, length time.Duration) ([]trace.Request, error) {
	if path == "" {
		return shapes.Named("bursts").Generate(1, length), nil
	}
	return trace.ReadFile(path, trace.Options{})
}
