package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"k8s.io/client-go/util/cert"

	"runwire.dev/runwire/internal/natsauth"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/test/expect"
)

func tempFileWith(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	expect.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestThePrintedConfigurationMakesAServerThatRunwireCanUse(t *testing.T) {
	root := natsauth.NewRoot()
	var config strings.Builder
	cmd := newNATSConfigCommand()
	cmd.SetArgs([]string{"--root-key-file", tempFileWith(t, root+"\n"), "--store-dir", t.TempDir()})
	cmd.SetOut(&config)
	if err := cmd.Execute(); err != nil || strings.Contains(config.String(), root) {
		t.Fatalf("got %v and %s", err, &config)
	}
	options, err := server.ProcessConfigFile(tempFileWith(t, config.String()))
	expect.NoError(t, err)
	options.Host, options.Port, options.NoSigs = "127.0.0.1", server.RANDOM_PORT, true
	nats := server.New(options)
	nats.Start()
	defer nats.WaitForShutdown()
	defer nats.Shutdown()
	if !nats.ReadyForConnections(expect.Patience) {
		t.Fatal("NATS did not start")
	}
	for key, trusted := range map[string]bool{root: true, natsauth.NewRoot(): false} {
		log, err := expect.Must(natsauth.New(key)).Connect(nats.ClientURL(), "test")
		if err == nil {
			defer log.Close()
			err = log.EnsureNamespace(t.Context(), "default", runlog.Storage{LogBytes: 2 << 40})
		}
		if (err == nil) != trusted {
			t.Errorf("a key that is trusted (%v) gave %v", trusted, err)
		}
	}
}

func TestOutboundFlags(t *testing.T) {
	certificates, key, err := cert.GenerateSelfSignedCertKey("corp.test", nil, nil)
	expect.NoError(t, err)
	t.Setenv(proxyPasswordVariable, "dummy-password\r\n")
	saved := "\ufeff" + strings.ReplaceAll(string(certificates)+string(key), "\n", "\r\n")
	got, err := (&outboundFlags{proxy: "http://proxy:3128", caFile: tempFileWith(t, saved)}).read()
	if err != nil || got.CABundle != string(certificates) || got.ProxyPassword != "dummy-password" {
		t.Errorf("got %+v and %v", got, err)
	}
	for words, flags := range map[string]outboundFlags{
		"such as":             {proxy: "proxy:3128"},
		proxyPasswordVariable: {proxy: "http://user:dummy-password@proxy:3128"},
		"PEM certificates":    {caFile: tempFileWith(t, string(key))},
	} {
		if _, err := flags.read(); err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "dummy-password") {
			t.Errorf("%+v gave %v, want an error with %q", flags, err, words)
		}
	}
}
