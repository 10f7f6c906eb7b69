package gitdiff

import (
	"os"
	"os/exec"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"runwire.dev/runwire/event"
)

func TestSplitReadsWhatGitWrites(t *testing.T) {
	git := exec.Command("sh", "-ec", `
		git init -q
		printf -- '-- a\nb\n' > 'a b' && echo x > gone && echo x > link && echo x > mode
		git add . && git -c user.name=Test -c user.email=test@example.com commit -qm Start
		printf 'b\n++ c\ndiff --git a/x b/x\n' > 'a b' && rm gone link && ln -s mode link && chmod +x mode
		printf '\0' > binary && : > "$(printf 'né\n"')"
		git add . && git diff --cached --binary --no-renames`)
	git.Dir, git.Env = t.TempDir(), append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	patch, err := git.Output()
	if err != nil {
		t.Fatal(err)
	}
	files, joined := Split(string(patch)), ""
	for _, f := range files {
		joined += f.Text
	}
	if joined != string(patch) {
		t.Errorf("the files join into\n%s\nnot\n%s", joined, patch)
	}
	want := []File{
		{Path: "a b", Op: event.FileChange, Insertions: 2, Deletions: 1},
		{Path: "binary", Op: event.FileCreate, Binary: true},
		{Path: "gone", Op: event.FileDelete, Deletions: 1},
		{Path: "link", Op: event.FileChange, Insertions: 1, Deletions: 1},
		{Path: "mode", Op: event.FileChange},
		{Path: "né\n\"", Op: event.FileCreate},
	}
	if diff := cmp.Diff(want, files, cmpopts.IgnoreFields(File{}, "Text")); diff != "" {
		t.Error(diff)
	}
}
