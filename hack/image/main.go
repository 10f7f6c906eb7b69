// Command image lays runwire's programs over a base image, and writes an archive that docker load,
// kind load image-archive and ctr import all take. It needs no container engine.
package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

const (
	passwdPath = "etc/passwd"
	// agentEntry is for ssh, which refuses to run as a user who has none.
	agentEntry = "agent:x:1000:1000::/tmp:/bin/sh\n"
	searchPath = "PATH=/usr/local/bin:/usr/bin:/bin"
)

var (
	hasAgent = regexp.MustCompile(`(?m)^[^:\n]*:[^:\n]*:1000:`)
	// needed are the ends of the paths that the sidecar uses.
	needed = []string{"bin/sh", "bin/git", "bin/ssh", "etc/ssl/certs/ca-certificates.crt"}
)

type recipe struct {
	base, arch, tag, output string
	programs                []string
}

func main() {
	var r recipe
	flag.StringVar(&r.base, "base", "", "a reference, or an image archive that ends in .tar")
	flag.StringVar(&r.arch, "arch", "amd64", "the architecture of the programs")
	flag.StringVar(&r.tag, "tag", "", "the new image's name")
	flag.StringVar(&r.output, "output", "", "the archive to write")
	flag.Parse()
	r.programs = flag.Args()
	log.SetFlags(0)
	if err := r.build(); err != nil {
		log.Fatalf("build the %s image on %s: %v", r.arch, r.base, err)
	}
}

func (r recipe) build() error {
	tag, err := name.NewTag(r.tag)
	if err != nil {
		return err
	}
	image, err := r.openBase()
	if err != nil {
		return err
	}
	base, err := image.ConfigFile()
	if err != nil {
		return err
	} else if base.OS != "linux" || base.Architecture != r.arch {
		return fmt.Errorf("the base is for %s/%s; give another, or set IMAGE_ARCHS", base.OS, base.Architecture)
	}
	passwd, err := inspect(image)
	if err != nil {
		return err
	}
	layer, err := r.layer(passwd)
	if err != nil {
		return err
	}
	if image, err = mutate.AppendLayers(image, layer); err != nil {
		return err
	}
	env := slices.DeleteFunc(base.Config.Env, func(setting string) bool { return strings.HasPrefix(setting, "PATH=") })
	if image, err = mutate.Config(image, v1.Config{User: "1000:1000", Entrypoint: []string{"runwire"}, Env: append(env, searchPath)}); err != nil {
		return err
	}
	return tarball.WriteToFile(r.output, tag, image)
}

func (r recipe) openBase() (v1.Image, error) {
	if strings.HasSuffix(r.base, ".tar") {
		return tarball.ImageFromPath(r.base, nil)
	}
	reference, err := name.ParseReference(r.base)
	if err != nil {
		return nil, err
	}
	return remote.Image(reference, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: r.arch}), remote.WithAuthFromKeychain(authn.DefaultKeychain))
}

// inspect returns the base's /etc/passwd, if the base has all that is needed.
func inspect(base v1.Image) (passwd []byte, err error) {
	content, missing := mutate.Extract(base), slices.Clone(needed)
	defer content.Close()
	for files := tar.NewReader(content); err == nil; {
		var file *tar.Header
		if file, err = files.Next(); err != nil {
			break
		}
		missing = slices.DeleteFunc(missing, func(end string) bool { return strings.HasSuffix(file.Name, end) })
		if path.Join("/", file.Name) == "/"+passwdPath {
			passwd, err = io.ReadAll(files)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	} else if len(missing) > 0 {
		return nil, fmt.Errorf("the base lacks %s", strings.Join(missing, ", "))
	}
	return passwd, nil
}

func (r recipe) layer(passwd []byte) (v1.Layer, error) {
	var archive bytes.Buffer
	files := tar.NewWriter(&archive)
	add := func(name string, mode int64, content []byte) error {
		if err := files.WriteHeader(&tar.Header{Name: name, Mode: mode, Size: int64(len(content))}); err != nil {
			return err
		}
		_, err := files.Write(content)
		return err
	}
	if !hasAgent.Match(passwd) {
		if err := add(passwdPath, 0o644, slices.Concat([]byte(agentEntry), passwd)); err != nil {
			return nil, err
		}
	}
	for _, program := range r.programs {
		content, err := os.ReadFile(program)
		if err != nil {
			return nil, err
		}
		if err := add("usr/local/bin/"+filepath.Base(program), 0o755, content); err != nil {
			return nil, err
		}
	}
	if err := files.Close(); err != nil {
		return nil, err
	}
	return tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }, tarball.WithCompressedCaching)
}
