package gitdiff

import (
	"strings"
	"testing"
)

func FuzzTheFilesJoinIntoThePatch(f *testing.F) {
	f.Add("a/x b/x\nnew file mode 100644\n@@ -0,0 +1 @@\n+diff --git a/y b/y\ndiff --git \"a/\\303\" \"b/\\303\"\nGIT binary patch\n")
	f.Add("a/x b/x\ndeleted file mode 100644\ndiff --git a/x b/x\nnew file mode 120000")
	f.Fuzz(func(t *testing.T, rest string) {
		var joined strings.Builder
		for _, file := range Split(header + rest) {
			joined.WriteString(file.Text)
		}
		if joined.String() != header+rest {
			t.Fatalf("they join into %q", &joined)
		}
	})
}
