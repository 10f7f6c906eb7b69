package diff

import (
	"bytes"
	"crypto/sha1"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

func side(text string) Side {
	return Side{Mode: 0o100644, ID: fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(text), text))), Data: []byte(text)}
}

// randomEdit returns a text and an edited one. Few kinds of line make many repeats; many make anchors.
func randomEdit(random *rand.Rand) (before, after string) {
	kinds, oneIn := 2+random.IntN(1<<random.IntN(12)), 1+random.IntN(30)
	ending := []string{"\n", "\n", "\n", "\r\n", "\xff"}[random.IntN(5)]
	line := func() string { return fmt.Sprint(random.IntN(kinds), ending) }
	var a, b strings.Builder
	for range random.IntN(1 << random.IntN(11)) {
		kept := line()
		a.WriteString(kept)
		if random.IntN(oneIn) == 0 {
			b.WriteString(line())
		}
		if random.IntN(oneIn) != 0 {
			b.WriteString(kept)
		}
	}
	cut := func(text string) string { return text[:max(len(text)-random.IntN(4)/3, 0)] }
	return cut(a.String()), cut(b.String())
}

func TestGitAppliesRandomDiffsBothWays(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	var patch bytes.Buffer
	befores, afters := map[string]string{}, map[string]string{}
	for i := range 500 {
		name := fmt.Sprint("f", i)
		befores[name], afters[name] = randomEdit(random)
		if err := os.WriteFile(filepath.Join(dir, name), []byte(befores[name]), 0o644); err != nil {
			t.Fatal(err)
		}
		Write(&patch, name, side(befores[name]), side(afters[name]))
	}
	if !utf8.Valid(patch.Bytes()) {
		t.Error("the patch is not UTF-8")
	}
	apply := func(want map[string]string, args ...string) {
		cmd := exec.Command("git", append([]string{"apply", "--verbose", "--whitespace=nowarn"}, args...)...)
		cmd.Dir, cmd.Stdin = dir, bytes.NewReader(patch.Bytes())
		cmd.Env = []string{"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir)}
		// git forgives a wrong line number, and says "offset".
		if out, err := cmd.CombinedOutput(); err != nil || bytes.Contains(out, []byte("offset")) {
			t.Fatalf("git apply %v: %v\n%s", args, err, out)
		}
		for name, text := range want {
			if got, _ := os.ReadFile(filepath.Join(dir, name)); string(got) != text {
				t.Fatalf("git apply %v made %s %q, want %q", args, name, got, text)
			}
		}
	}
	apply(afters)
	apply(befores, "--reverse")
}

func scattered(lines int) (before, after Side) {
	var a, b strings.Builder
	for i := range lines {
		fmt.Fprintln(&a, "line", i)
		if i%10 == 0 {
			b.WriteString("changed ")
		}
		fmt.Fprintln(&b, "line", i)
	}
	return side(a.String()), side(b.String())
}

func TestManyEditsStaySeparate(t *testing.T) {
	before, after := scattered(10_000)
	if got := Write(new(bytes.Buffer), "f", before, after); got != (Stat{1000, 1000}) {
		t.Errorf("got %+v", got)
	}
}

func BenchmarkScatteredEdits(b *testing.B) {
	for _, lines := range []int{1000, 10_000, 100_000} {
		b.Run(fmt.Sprint("lines=", lines), func(b *testing.B) {
			before, after := scattered(lines)
			for b.Loop() {
				Write(new(bytes.Buffer), "f", before, after)
			}
		})
	}
}
