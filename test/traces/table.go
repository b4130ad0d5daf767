package main

import (
	"fmt"
	"strings"

	"github.com/headroom-autoscaler/headroom/test/helpers/traffic"
)

func printHeading(title string, columns ...string) {
	fmt.Printf("\n%s\n\n", title)
	printRow(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

func printRow(cells ...string) { fmt.Println("|", strings.Join(cells, " | "), "|") }

func ratio(a, b float64) string {
	if b == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2f", a/b)
}

func meanPods(f *traffic.Figures) string {
	if f == nil {
		return "not met"
	}
	return fmt.Sprintf("%.1f", f.MeanPods)
}
