package gitrepo

import (
	"slices"
	"strings"
	"testing"
	"time"

	"runwire.dev/runwire/test/expect"
)

func FuzzWhatARemoteSaysIsKeptShortHoweverItArrives(f *testing.F) {
	f.Add([]byte("packet:  git< version 2\nremote: Counting objects: 1%\rremote: no\r\n"+strings.Repeat("fatal: refused\n", 20)), uint8(7))
	f.Fuzz(func(t *testing.T, stderr []byte, pieceBytes uint8) {
		read := func(size int) []string {
			said := transcript{watchdog: time.NewTimer(time.Hour)}
			defer said.watchdog.Stop()
			for piece := range slices.Chunk(stderr[:min(len(stderr), longestLine)], size) {
				expect.Must(said.Write(piece))
			}
			return said.said
		}
		whole := read(longestLine)
		expect.Same(t, "the lines in pieces", read(1+int(pieceBytes)), whole)
		if len(whole) > keptLines || slices.ContainsFunc(whole, func(line string) bool { return strings.HasPrefix(line, "packet:") }) {
			t.Fatalf("it keeps %q", whole)
		}
	})
}
