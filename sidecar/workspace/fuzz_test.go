package workspace

import (
	"bytes"
	"io"
	"path/filepath"
	"testing"

	"runwire.dev/runwire/sidecar/gitrepo"
	"runwire.dev/runwire/test/expect"
)

func FuzzATornSpoolKeepsWhatCameBeforeAndTakesMore(f *testing.F) {
	f.Add([]byte("\x02\x00\x00\x00\x00\x00\x00\x00\x09idtorn"))
	f.Add([]byte("\xff\xff\xff\xff\xff\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, tail []byte) {
		path := filepath.Join(t.TempDir(), "spool")
		ids := []gitrepo.ID{"the first blob", "the second blob"}
		for _, id := range ids {
			if bytes.Contains(tail, []byte(id)) {
				return // it could be a whole record of that id
			}
			s := expect.Must(openSpool(path))
			expect.Must(s.put(id, []byte(id)))
			expect.Must(s.file.WriteAt(tail, s.size))
			expect.NoError(t, s.file.Close())
		}
		s := expect.Must(openSpool(path))
		defer s.file.Close()
		for _, id := range ids {
			at, _ := s.find(id)
			expect.Same(t, "the content", string(expect.Must(io.ReadAll(s.reader(at)))), string(id))
		}
	})
}
