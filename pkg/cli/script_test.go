package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"kn-headroom": func() { os.Exit(Main()) },
	})
}

// scriptCommands are the commands that a folder's scripts have besides testscript's own.
type scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string)

// runScripts runs testdata/FOLDER/*.txtar. UPDATE_SCRIPTS=1 rewrites the
// files that a script compares its output with.
func runScripts(t *testing.T, folder string, commands scriptCommands, setup func(*testscript.Env) error) {
	t.Helper()
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", folder),
		RequireExplicitExec: true,
		Cmds:                commands,
		Setup:               setup,
		UpdateScripts:       os.Getenv("UPDATE_SCRIPTS") != "",
	})
}

// serveAPI starts an API server for one script, and points the script's kubeconfig at it.
func serveAPI(env *testscript.Env, api http.Handler, namespace string) error {
	server, kubeconfig := httptest.NewServer(api), filepath.Join(env.WorkDir, "kubeconfig")
	env.Defer(server.Close)
	env.Setenv("KUBECONFIG", kubeconfig)
	env.Setenv("HOME", env.WorkDir)
	return os.WriteFile(kubeconfig, fmt.Appendf(nil, `{"current-context": "test", "clusters": [{"name": "test", "cluster": {"server": %q}}],
		"contexts": [{"name": "test", "context": {"cluster": "test", "namespace": %q}}]}`, server.URL, namespace), 0o600)
}

// TestOfflineScripts runs the commands that need no cluster.
func TestOfflineScripts(t *testing.T) {
	runScripts(t, "offline", scriptCommands{"service": writeService, "timeline": checkTimeline}, nil)
}
