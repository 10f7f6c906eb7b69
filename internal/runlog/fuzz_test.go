package runlog_test

import (
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"runwire.dev/runwire/internal/runlog"
)

func FuzzNoHeadersMakeAJoinerSkipOrRepeat(f *testing.F) {
	f.Add("1 \n2 1/2\n2 2/2\n2 \n4 \n3 2/1\n3 1/-1")
	f.Fuzz(func(t *testing.T, headers string) {
		var joiner runlog.Joiner
		var last uint64
		for line := range strings.SplitSeq(headers, "\n") {
			number, part, _ := strings.Cut(line, " ")
			header := nats.Header{"Runwire-Seq": {number}, "Runwire-Part": {part}, "Nats-Sequence": {"1"}}
			if entry, whole, _ := joiner.Add(&nats.Msg{Header: header, Data: []byte("x")}); whole {
				if last++; entry.Number != last {
					t.Fatalf("entry %d came as number %d", entry.Number, last)
				}
			}
		}
	})
}
