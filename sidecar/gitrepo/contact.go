package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"runwire.dev/runwire/event"
)

// stallLimit is how long a remote that has answered may then be silent, as while it packs a large repository.
const stallLimit = 2 * time.Minute

// keptLines and longestLine bound what is kept of git's standard error.
const keptLines, longestLine = 12, 64 << 10

var errSilent = errors.New("the host did not answer in time")

// contact runs a git command that talks to the remote, and gives up on one that is silent.
func (r *Repo) contact(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stderr := &transcript{watchdog: time.AfterFunc(r.Patience, func() { cancel(errSilent) })}
	defer stderr.watchdog.Stop()

	cmd := r.command(ctx, args...)
	cmd.Env = append(append(cmd.Env, r.remote.env...), "GIT_TRACE_PACKET=2", "GIT_TRACE_BARE=1")
	cmd.Stderr = stderr
	out, err := cmd.Output()
	switch {
	case err == nil:
		return string(out), nil
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case len(stderr.said) == 0:
		return "", err
	}
	said := strings.Join(stderr.said, " ")
	if r.remote.token != "" {
		said = strings.ReplaceAll(said, r.remote.token, "***")
	}
	return "", fmt.Errorf("%.1500s", strings.ToValidUTF8(said, "?"))
}

// transcript takes git's standard error. Traced packets and progress show that the remote is alive; the rest is kept.
type transcript struct {
	watchdog *time.Timer
	answered bool
	partial  []byte
	said     []string
}

var (
	packetIn = regexp.MustCompile(`^packet: +[\w-]+< `)
	noise    = regexp.MustCompile(`^(packet:|hint:|(remote: )?(\w+ (objects|deltas):|Total \d|Delta compression)|Please make sure|and the repository exists)`)
)

func (t *transcript) Write(p []byte) (int, error) {
	t.partial = append(t.partial, p...)
	for {
		end := bytes.IndexAny(t.partial, "\r\n")
		if end < 0 && len(t.partial) <= longestLine {
			break
		} else if end < 0 {
			end = longestLine
		}
		line := bytes.TrimSpace(t.partial[:end])
		t.partial = t.partial[end+1:]
		t.answered = t.answered || packetIn.Match(line)
		if len(line) > 0 && !noise.Match(line) {
			t.said = append(t.said[max(len(t.said)+1-keptLines, 0):], string(line))
		}
	}
	if t.answered {
		t.watchdog.Reset(stallLimit)
	}
	return len(p), nil
}

// advice pairs what git, curl and ssh say with what to do about it. The first match counts.
var advice = []struct {
	symptom *regexp.Regexp
	remedy  string
}{
	{regexp.MustCompile(`(?i)host key verification failed`), "The host's key is not in the Secret's known_hosts: add what ssh-keyscan prints for it"},
	{regexp.MustCompile(`(?i)load key`), "The SSH key cannot be read: store a whole private key that has no passphrase"},
	{regexp.MustCompile(`(?i)could not read (username|password)`), "The host wants a credential: check the address, and set workspace.git.secretName to a Secret with a token"},
	{regexp.MustCompile(`(?i)authentication failed|permission denied \(|error: 40[13]|access denied`), "The host refused the credential: check that the one in the Sandbox's git Secret is valid and has access to this repository"},
	{regexp.MustCompile(`(?i)\(fetch first\)|non-fast-forward|\(needs force\)`), "The branch has commits that this thread did not make, and runwire never forces a push: choose another branch"},
	{regexp.MustCompile(`(?i)remote rejected`), "The host refused the push: check the branch's protection rules and the credential's right to write"},
	{regexp.MustCompile(`(?i)not our ref|couldn't find remote ref|no such commit`), "The repository has no such commit: check the ref, and that the commit was pushed"},
	{regexp.MustCompile(`(?i)certificate`), "The host's certificate is not trusted: give the sidecar its CA in SSL_CERT_FILE"},
	{regexp.MustCompile(`(?i)not found|does not appear to be a git repository|not exported`), "There is no such repository, or the credential may not see it: check workspace.git.url"},
	{regexp.MustCompile(`(?i)resolve|connect|timed out|unreachable|did not answer`), "The host cannot be reached: check workspace.git.url, and that the Sandbox's network.allow lets a private address through"},
	{regexp.MustCompile(``), "Check workspace.git in the Sandbox"},
}

// failure turns an error of contact into one that ends the run.
func (r *Repo) failure(code event.Code, action string, err error) error {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	// The address is no symptom, whatever words it has.
	said := strings.ReplaceAll(err.Error(), r.remote.url, "")
	i := 0
	for !advice[i].symptom.MatchString(said) {
		i++
	}
	return event.Failf(code, "cannot %s %s. %s (%v)", action, r.remote.url, advice[i].remedy, err)
}
