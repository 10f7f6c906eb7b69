//go:build e2e || bench

// Package browser tests the web page in real Chromium, on local mode.
package browser

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"

	"runwire.dev/runwire/internal/local/localtest"
	"runwire.dev/runwire/test/expect"
	"runwire.dev/runwire/test/scene"
)

var (
	runwire localtest.Runwire
	// chromium is the one browser, in which each test has a profile of its own.
	chromium context.Context
)

func TestMain(m *testing.M) {
	program, err := exec.LookPath("chromium")
	if given := os.Getenv("CHROMIUM"); given != "" {
		program, err = exec.LookPath(given)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "These tests need Chromium. Install it (apt-get install chromium), or set CHROMIUM to its path: %v\n", err)
		os.Exit(1)
	}
	localtest.Main(withBrowser{m, program}, &runwire)
}

type withBrowser struct {
	tests   *testing.M
	program string
}

func (w withBrowser) Run() int {
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]), chromedp.ExecPath(w.program), chromedp.DisableGPU, chromedp.WSURLReadTimeout(expect.Patience),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("force-prefers-reduced-motion", true), // with no GPU, each spinner would keep a core busy
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	defer release()
	var quit context.CancelFunc
	chromium, quit = chromedp.NewContext(allocator)
	defer quit()
	if err := chromedp.Do(chromium); err != nil {
		fmt.Fprintln(os.Stderr, "Start Chromium:", err)
		return 1
	}
	return w.tests.Run()
}

func parallel(t *testing.T) *scene.Scene {
	t.Helper()
	t.Parallel()
	return scene.New(t, &runwire)
}
