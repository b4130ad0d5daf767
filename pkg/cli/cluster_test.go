package cli

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"sigs.k8s.io/yaml"

	"github.com/headroom-autoscaler/headroom/test/helpers/memapi"
)

type apiServerKey struct{}

// TestClusterScripts runs testdata/cluster/*.txtar, each against an apiServer
// of its own that starts with the objects in installed.yaml. A script also has:
//
//	put FILE                 add or replace objects
//	drop KEY...              delete an object, named as by memapi.Key
//	fault METHOD RESOURCE N  answer with status N, or with 0 as usual again
//	writes                   print the changes made since the last time
func TestClusterScripts(t *testing.T) {
	installed, err := os.ReadFile("testdata/cluster/installed.yaml")
	if err != nil {
		t.Fatal(err)
	}
	command := func(do func(*testscript.TestScript, *apiServer, []string)) func(*testscript.TestScript, bool, []string) {
		return func(ts *testscript.TestScript, _ bool, args []string) {
			s, _ := ts.Value(apiServerKey{}).(*apiServer)
			s.mu.Lock()
			defer s.mu.Unlock()
			do(ts, s, args)
		}
	}
	commands := scriptCommands{
		"put": command(func(ts *testscript.TestScript, s *apiServer, args []string) { ts.Check(s.load(ts.ReadFile(args[0]))) }),
		"drop": command(func(ts *testscript.TestScript, s *apiServer, args []string) {
			keys := s.Keys()
			i := slices.IndexFunc(keys, func(key memapi.Key) bool { return key.String() == strings.Join(args, " ") })
			if i < 0 {
				ts.Fatalf("there is no %s", args)
			}
			s.Delete(keys[i])
		}),
		"fault": command(func(ts *testscript.TestScript, s *apiServer, args []string) {
			code, err := strconv.Atoi(args[2])
			ts.Check(err)
			s.faults[args[0]+" "+args[1]] = code
		}),
		"writes": command(func(ts *testscript.TestScript, s *apiServer, _ []string) {
			out := ts.Stdout()
			for _, write := range s.writes {
				fmt.Fprintln(out, write)
			}
			s.writes = nil
		}),
	}
	runScripts(t, "cluster", commands, func(env *testscript.Env) error { return startAPIServer(env, string(installed)) })
}

func startAPIServer(env *testscript.Env, objects string) error {
	s := &apiServer{Server: memapi.New(), faults: map[string]int{}}
	if err := s.load(objects); err != nil {
		return err
	}
	env.Values[apiServerKey{}] = s
	return serveAPI(env, s, "store")
}

func (s *apiServer) load(documents string) error {
	for document := range strings.SplitSeq(documents, "\n---\n") {
		var o memapi.Object
		if err := yaml.Unmarshal([]byte(document), &o); err != nil {
			return err
		}
		s.Put(&o)
	}
	return nil
}
