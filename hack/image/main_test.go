package main

import (
	"archive/tar"
	"bytes"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"runwire.dev/runwire/test/expect"
)

func newBase(t *testing.T, arch string, paths ...string) v1.Image {
	var archive bytes.Buffer
	files := tar.NewWriter(&archive)
	for _, path := range paths {
		expect.NoError(t, files.WriteHeader(&tar.Header{Name: path, Size: int64(len(arch))}))
		expect.Must(io.WriteString(files, arch))
	}
	expect.NoError(t, files.Close())
	layer := expect.Must(tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }))
	return expect.Must(mutate.AppendLayers(expect.Must(mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: arch})), layer))
}

func newRecipe(t *testing.T, base string) recipe {
	program := filepath.Join(t.TempDir(), "runwire")
	expect.NoError(t, os.WriteFile(program, []byte("program"), 0o600))
	return recipe{base: base, arch: "arm64", tag: "runwire:1", output: program + ".tar", programs: []string{program}}
}

func TestTheBaseComesFromARegistryForItsArchitecture(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	var index v1.ImageIndex = empty.Index
	for _, arch := range []string{"amd64", "arm64"} {
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add: newBase(t, arch, append([]string{passwdPath}, needed...)...), Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: arch}},
		})
	}
	r := newRecipe(t, server.Listener.Addr().String()+"/base:1")
	expect.NoError(t, remote.WriteIndex(expect.Must(name.ParseReference(r.base)), index))
	expect.NoError(t, r.build())

	image := expect.Must(tarball.ImageFromPath(r.output, nil))
	if passwd := string(expect.Must(inspect(image))); passwd != agentEntry+"arm64" {
		t.Errorf("/etc/passwd is %q", passwd)
	}
	if config := expect.Must(image.ConfigFile()); config.Architecture != "arm64" || config.Config.User != "1000:1000" {
		t.Errorf("the configuration is %+v", config)
	}
}

func TestABaseThatCannotWorkIsRefused(t *testing.T) {
	for words, base := range map[string]v1.Image{
		"is for linux/amd64": newBase(t, "amd64", needed...),
		"lacks bin/ssh, etc": newBase(t, "arm64", "bin/sh", "usr/bin/git"),
	} {
		r := newRecipe(t, filepath.Join(t.TempDir(), "base.tar"))
		expect.NoError(t, tarball.WriteToFile(r.base, expect.Must(name.NewTag("base")), base))
		if err := r.build(); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}
