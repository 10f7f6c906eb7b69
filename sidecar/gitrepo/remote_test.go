package gitrepo

import (
	"context"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/disk"
	"runwire.dev/runwire/test/expect"
	"runwire.dev/runwire/test/ports"
)

func open(t *testing.T, to Remote) *Repo {
	t.Helper()
	r, err := Open(filepath.Join(t.TempDir(), "state with spaces"), to)
	if err != nil {
		t.Fatal(err)
	}
	r.Patience = time.Minute // the machine may be busy
	t.Cleanup(r.Close)
	return r
}

// asSaved adds what an editor on Windows would, and the spaces of text that is copied from a terminal.
func asSaved(value string) string {
	return "\ufeff" + strings.ReplaceAll(strings.TrimSpace(value)+"\n", "\n", " \r\n  ")
}

func TestClonesAndPushesOverEachTransport(t *testing.T) {
	for name, serve := range map[string]func(t *testing.T, origin string) Remote{
		"path": func(_ *testing.T, origin string) Remote { return Remote{URL: origin} },
		"file": func(_ *testing.T, origin string) Remote { return Remote{URL: "file://" + origin} },
		"token": func(t *testing.T, origin string) Remote {
			return Remote{URL: serveHTTP(t, gitHandler(origin)) + "/app", Token: asSaved(token)}
		},
		"token in the address": func(t *testing.T, origin string) Remote {
			u := expect.Must(url.Parse(serveHTTP(t, gitHandler(origin)) + "/app"))
			u.User = url.UserPassword("me", token)
			return Remote{URL: u.String()}
		},
		"ssh": func(t *testing.T, origin string) Remote {
			to := serveSSH(t, origin)
			to.SSHKey, to.KnownHosts = asSaved(to.SSHKey), asSaved(to.KnownHosts)
			return to
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, origin := t.Context(), newOrigin(t)
			r, tree := open(t, serve(t, origin)), expect.Must(os.OpenRoot(t.TempDir()))
			defer tree.Close()
			// No branch or tag stands at the first commit.
			for _, c := range []struct{ ref, want string }{{"", "3\n3"}, {sh(t, origin, "git rev-parse HEAD~2"), "1\n1"}} {
				at := expect.Must(r.Resolve(ctx, c.ref))
				if err := errors.Join(r.Fetch(ctx, at.Commit), r.Checkout(ctx, tree, at)); err != nil {
					t.Fatal(err)
				}
				if got := sh(t, tree.Name(), `git fsck; git status -s; cat file; git log --format=%s; ! grep -rl -e t0ken -e PRIVATE .git`); got != c.want {
					t.Errorf("the clone shows %q, want %q", got, c.want)
				}
				commit := expect.Must(r.Push(ctx, Proposal{
					Branch: "agent/" + at.Commit, Message: "Work", Baseline: at.Commit, Parent: at.Commit,
					Changes: []Change{{Path: "new", Mode: disk.ModeFile, Content: strings.NewReader("x")}},
				}))

				if got := sh(t, origin, "git rev-parse agent/"+at.Commit); got != commit {
					t.Errorf("the branch is at %s, want %s", got, commit)
				}
			}
			failsWith(t, r.Fetch(ctx, strings.Repeat("1", 40)), "no such commit")
		})
	}
}

func TestResolve(t *testing.T) {
	t.Parallel()
	origin := newOrigin(t)
	r, head, older := open(t, Remote{URL: origin}), sh(t, origin, "git rev-parse HEAD"), sh(t, origin, "git rev-parse HEAD~1")
	for ref, want := range map[string]Ref{
		"": {"refs/heads/main", head}, "side": {"refs/heads/side", older}, "refs/heads/side": {"refs/heads/side", older},
		"light": {"refs/tags/light", older}, "v1": {"refs/tags/v1", older},
	} {
		if got, err := r.Resolve(t.Context(), ref); got != want {
			t.Errorf("Resolve(%q) = %v, %v; want %v", ref, got, err, want)
		}
	}
	for _, ref := range []string{"gone", "ma*", "--help", head[:8]} {
		_, err := r.Resolve(t.Context(), ref)
		failsWith(t, err, "has no branch or tag")
	}
	if got, err := open(t, Remote{URL: "/nowhere"}).Resolve(t.Context(), strings.ToUpper(head)); got.Commit != head {
		t.Errorf("a commit id should need no remote, but gave %v, %v", got, err)
	}
}

func failsWith(t *testing.T, err error, words string) {
	t.Helper()
	failure, is := errors.AsType[*event.RunError](err)
	if !is || failure.Code != event.CodeCloneFailed || !strings.Contains(failure.Message, words) {
		t.Fatalf("want clone_failed with %q, got %v", words, err)
	}
	if strings.Contains(failure.Message, "t0ken") || strings.Contains(failure.Message, "packet:") {
		t.Errorf("the message shows what it should not: %s", failure.Message)
	}
	t.Log(failure.Message)
}

func TestBadRemoteSaysWhatToDo(t *testing.T) {
	origin := newOrigin(t)
	web := serveHTTP(t, gitHandler(origin))
	// The kernel accepts connections to this, and nothing answers them.
	silent := listen(t).Addr().String()
	closed := ports.Refusing(t)
	empty := t.TempDir()
	sh(t, empty, "git init -q --bare")
	overSSH := func(edit func(*Remote)) func(*testing.T) Remote {
		return func(t *testing.T) Remote {
			to := serveSSH(t, origin)
			edit(&to)
			return to
		}
	}
	is := func(to Remote) func(*testing.T) Remote { return func(*testing.T) Remote { return to } }
	for name, c := range map[string]struct {
		remote func(*testing.T) Remote
		words  string
	}{
		"missing path":      {is(Remote{URL: "/nowhere/app"}), "no such repository"},
		"missing repo":      {is(Remote{URL: web + "/none", Token: token}), "no such repository"},
		"no token":          {is(Remote{URL: web + "/app"}), "secretName"},
		"wrong token":       {is(Remote{URL: web + "/app", Token: "t0ken-old"}), "refused the credential"},
		"unreachable":       {is(Remote{URL: "http://" + closed + "/app"}), "cannot be reached"},
		"silent":            {is(Remote{URL: "http://" + silent + "/app"}), "did not answer"},
		"ssh missing repo":  {overSSH(func(to *Remote) { to.URL += "-none" }), "no such repository"},
		"ssh wrong key":     {overSSH(func(to *Remote) { _, to.SSHKey = newKey() }), "refused the credential"},
		"ssh broken key":    {overSSH(func(to *Remote) { to.SSHKey = to.SSHKey[:100] }), "whole private key"},
		"ssh unknown host":  {overSSH(func(to *Remote) { to.KnownHosts = "# none" }), "ssh-keyscan"},
		"ssh unreachable":   {overSSH(func(to *Remote) { to.URL = "ssh://" + closed + "/app" }), "cannot be reached"},
		"ssh silent server": {overSSH(func(to *Remote) { to.URL = "ssh://" + silent + "/app" }), "did not answer"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := open(t, c.remote(t))
			if strings.Contains(name, "silent") {
				r.Patience = 200 * time.Millisecond
			}
			_, err := r.Resolve(t.Context(), "main")
			failsWith(t, err, c.words)
			failsWith(t, r.Fetch(t.Context(), strings.Repeat("1", 40)), c.words)
		})
	}

	_, err := open(t, Remote{URL: empty}).Resolve(t.Context(), "")
	failsWith(t, err, "first commit")
	for to, words := range map[Remote]string{
		{URL: "--upload-pack=x"}: "not a git address", {URL: "https://me:t0ken@/x"}: "not a git address",
		{URL: "git@localhost:app", SSHKey: "key"}: "known_hosts", {URL: web, Token: "t0ken\nhost=x"}: "more than one line",
	} {
		_, err := Open(t.TempDir(), to)
		failsWith(t, err, words)
	}
}

func TestCancellingEndsTheWait(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	address := serveHTTP(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}))
	if _, err := open(t, Remote{URL: address}).Resolve(ctx, ""); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestTokenDoesNotFollowARedirectToAnotherHost(t *testing.T) {
	t.Parallel()
	var asked, told atomic.Bool
	other := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Store(true)
		told.CompareAndSwap(false, r.Header.Get("Authorization") != "")
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	first := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other+r.RequestURI, http.StatusFound)
	}))
	if _, err := open(t, Remote{URL: first + "/app", Token: token}).Resolve(t.Context(), ""); err == nil || !asked.Load() || told.Load() {
		t.Errorf("error %v, redirected %t, token sent %t", err, asked.Load(), told.Load())
	}
}

func TestSidecarsCAAndProxyReachGit(t *testing.T) {
	handler := gitHandler(newOrigin(t))
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	resolve := func(address string) error {
		_, err := open(t, Remote{URL: address + "/app", Token: token}).Resolve(t.Context(), "")
		return err
	}
	for _, name := range passedOn[4:] {
		t.Setenv(name, "")
	}
	failsWith(t, resolve(server.URL), "SSL_CERT_FILE")

	ca := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SSL_CERT_FILE", ca)
	if err := resolve(server.URL); err != nil {
		t.Error(err)
	}

	closed := ports.Refusing(t)
	t.Setenv("HTTP_PROXY", serveHTTP(t, handler))
	if err := resolve("http://" + closed); err != nil {
		t.Error(err)
	}
}
