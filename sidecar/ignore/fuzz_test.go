package ignore

import (
	"strings"
	"testing"
)

func FuzzLineEndingsAndABOMChangeNoRule(f *testing.F) {
	f.Add("*.log\n!keep.log\n/a/**/[[:digit:]]\\ \n{x,y}/\n", "a/b/1 ")
	f.Fuzz(func(t *testing.T, text, path string) {
		text = strings.NewReplacer("\r", "", "\ufeff", "").Replace(strings.ToValidUTF8(text, ""))
		if Parse(text).Excludes(path) != Parse("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")).Excludes(path) {
			t.Fatal("the verdicts differ")
		}
	})
}
