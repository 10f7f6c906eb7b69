package snapshot

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/checkpoint"
)

// inline names each blob by its own content.
type inline struct{ err error }

func (s inline) Put(_ context.Context, content io.Reader) (checkpoint.BlobID, error) {
	data, err := io.ReadAll(content)
	return checkpoint.BlobID(data), errors.Join(err, s.err)
}

func (s inline) Open(_ context.Context, id checkpoint.BlobID) (io.Reader, error) {
	return strings.NewReader(string(id)), s.err
}

func sh(t *testing.T, root *os.Root, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = root.Name()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

func home(t *testing.T, script string) *os.Root {
	root, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { root.Close() })
	sh(t, root, script)
	return root
}

func TestRoundTripFollowsNoLink(t *testing.T) {
	from := home(t, `mkdir -p s/deep private; echo session > s/deep/log; echo one > single; chmod +x single; echo key > private/key
ln -s ../private s/link; ln -s private via; mkfifo s/pipe`)
	files, err := Save(t.Context(), from, []string{"s/", "single", "missing/x", "via/key"}, inline{})
	if err != nil {
		t.Fatal(err)
	}
	var got string
	for _, f := range files {
		got += string(f.Path) + "=" + string(f.After.Blob) + ";"
	}
	if want := "s/deep/log=session\n;s/link=../private;single=one\n;"; got != want {
		t.Errorf("saved %q, want %q", got, want)
	}

	to := home(t, `mkdir elsewhere; ln -s elsewhere s; mkfifo single`)
	if err := Restore(t.Context(), to, files, inline{}); err != nil {
		t.Fatal(err)
	}
	if got, want := sh(t, to, `ls elsewhere; test -x single; cat s/deep/log single; readlink s/link`), "session\none\n../private\n"; got != want {
		t.Errorf("restored %q, want %q", got, want)
	}
}

func TestFailuresEndTheRunClearly(t *testing.T) {
	root, gone := home(t, `echo x > small; dd if=/dev/null of=huge bs=1048576 seek=513`), inline{fs.ErrNotExist}
	_, tooLarge := Save(t.Context(), root, []string{"huge"}, inline{})
	_, outside := Save(t.Context(), root, []string{"../x"}, inline{})
	_, notStored := Save(t.Context(), root, []string{"small"}, gone)
	missing := Restore(t.Context(), root, []checkpoint.File{{Path: []byte("lost"), After: &checkpoint.Content{}}}, gone)
	for words, err := range map[string]error{"512 MiB": tooLarge, "relative path": outside, "store small": notStored, `"lost"`: missing} {
		if failure, is := errors.AsType[*event.RunError](err); !is || failure.Code != event.CodeCheckpointFailed || !strings.Contains(failure.Message, words) {
			t.Errorf("want checkpoint_failed with %q, got %v", words, err)
		}
	}
}
