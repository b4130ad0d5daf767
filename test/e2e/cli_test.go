//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// This file runs kn-headroom for the other tests.

// operate runs kn-headroom, and wants it to succeed and to say each of words.
func operate(r *rig.Rig, command string, words ...string) string {
	r.T.Helper()
	output, err := r.CLI(strings.Fields(command)...).CombinedOutput()
	r.Logf("kn-headroom %s\n%s", command, output)
	r.Must(err)
	for _, word := range words {
		if !strings.Contains(string(output), word) {
			r.T.Errorf("it does not say %q", word)
		}
	}
	return string(output)
}

// waitSays waits until a command, in the test's namespace, succeeds and prints a match for each pattern.
func waitSays(r *rig.Rig, command string, patterns ...string) string {
	r.T.Helper()
	var out []byte
	r.Eventually("kn-headroom "+command, func() (err error) {
		if out, err = r.CLI(append(strings.Fields(command), "-n", r.Namespace)...).CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
		return matchesAll(string(out), patterns...)
	})
	r.Logf("kn-headroom %s\n%s", command, out)
	return string(out)
}

// follow runs a command until the test ends, and returns a function that waits for it to print something.
func follow(r *rig.Rig, command string) (waitPrinted func(patterns ...string)) {
	log, err := os.Create(filepath.Join(r.T.TempDir(), "output"))
	r.Must(err)
	cmd := r.CLI(append(strings.Fields(command), "-n", r.Namespace)...)
	cmd.Stdout, cmd.Stderr = log, log
	r.Must(cmd.Start())
	r.T.Cleanup(func() {
		defer log.Close()
		_ = cmd.Process.Signal(os.Interrupt) // Wait reports on one that has ended already.
		if err := cmd.Wait(); err != nil {
			r.T.Errorf("kn-headroom %s: %v", command, err)
		}
	})
	return func(patterns ...string) {
		r.T.Helper()
		r.Eventually("kn-headroom "+command, func() error {
			printed, _ := os.ReadFile(log.Name())
			return matchesAll(string(printed), patterns...)
		})
	}
}

func matchesAll(text string, patterns ...string) error {
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
			return fmt.Errorf("nothing matches %q in:\n%s", pattern, text)
		}
	}
	return nil
}
