// Llama pushes an image of llama.cpp's server, with a tiny model of random weights at /model.gguf, to
// KO_DOCKER_REPO, and prints its name. Its argument is the folder that `hack/tools llama` prints.
package main

import (
	"archive/tar"
	"bytes"
	_ "embed"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

//go:embed model.py
var modelScript string

const server = "/bin/llama-server"

// files is the content of each path in the image.
type files map[string][]byte

func main() {
	log.SetFlags(0)
	repository := os.Getenv("KO_DOCKER_REPO")
	if len(os.Args) != 2 || repository == "" {
		log.Fatal("usage: KO_DOCKER_REPO=REGISTRY llama FOLDER")
	}
	pushed, err := publish(os.Args[1], repository+"/llama")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(pushed)
}

func publish(tools, repository string) (string, error) {
	tag, err := name.NewTag(repository)
	if err != nil {
		return "", err
	}
	content, err := withLibraries(filepath.Join(tools, "llama-server"))
	if err != nil {
		return "", err
	}
	if content["/model.gguf"], err = model(filepath.Join(tools, "python")); err != nil {
		return "", err
	}
	image, err := content.image()
	if err != nil {
		return "", err
	}
	digest, err := image.Digest()
	if err != nil {
		return "", err
	}
	return tag.Digest(digest.String()).String(), remote.Write(tag, image, remote.WithAuthFromKeychain(authn.DefaultKeychain))
}

// linked matches a line of ldd's: a library by name and path, or the loader by its path alone.
var linked = regexp.MustCompile(`(?m)^\s*(?:(\S+) => )?(/.*) \(0x`)

// withLibraries returns the server and all that it links, the host's C library included.
//
// That leaves out the kernels that MKL loads for batches of 32 tokens or more, which are hundreds of megabytes.
// So the image sets a smaller batch.
func withLibraries(program string) (files, error) {
	listed, err := output(exec.Command("ldd", program))
	if err != nil {
		return nil, err
	}
	sources := map[string]string{server: program}
	for _, match := range linked.FindAllStringSubmatch(listed, -1) {
		if library, path := match[1], match[2]; library == "" {
			sources[path] = path
		} else {
			sources["/lib/"+library] = path
		}
	}
	content := files{}
	for path, source := range sources {
		if content[path], err = os.ReadFile(source); err != nil {
			return nil, err
		}
	}
	return content, nil
}

func model(python string) ([]byte, error) {
	scratch, err := os.MkdirTemp("", "headroom-llama-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	path := filepath.Join(scratch, "model.gguf")
	if _, err := output(exec.Command(python, "-c", modelScript, path)); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

func output(cmd *exec.Cmd) (string, error) {
	cmd.Stderr = os.Stderr
	text, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", cmd.Path, err)
	}
	return string(text), nil
}

// image has one layer, which is not compressed: it goes no further than the machine.
func (f files) image() (v1.Image, error) {
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	for _, path := range slices.Sorted(maps.Keys(f)) {
		if err := archive.WriteHeader(&tar.Header{Name: strings.TrimPrefix(path, "/"), Mode: 0o755, Size: int64(len(f[path]))}); err != nil {
			return nil, err
		}
		if _, err := archive.Write(f[path]); err != nil {
			return nil, err
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err := mutate.ConfigFile(base, &v1.ConfigFile{
		OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: []string{server}, User: "65532", Env: []string{"LD_LIBRARY_PATH=/lib", "LLAMA_ARG_UBATCH=16"}},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, static.NewLayer(layer.Bytes(), types.OCIUncompressedLayer))
}
