// Check checks a saved history of a chaos run again: go run ./test/chaos/check FILE.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/headroom-autoscaler/headroom/test/chaos/history"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: check FILE")
	}
	text, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	var h history.History
	if err := json.Unmarshal(text, &h); err != nil {
		log.Fatalf("%s is not a history: %v", os.Args[1], err)
	}
	fmt.Print(h.Summary())
	violations := history.Check(&h)
	for _, v := range violations {
		fmt.Println(v)
	}
	if len(violations) > 0 {
		os.Exit(1)
	}
}
