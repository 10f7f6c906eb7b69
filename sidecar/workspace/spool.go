package workspace

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"sync"

	"runwire.dev/runwire/sidecar/gitrepo"
)

// spool keeps content and diffs in one file that only grows, which is far cheaper than a file for each.
// A record is the length of its id, the length of its data, the id and the data.
type spool struct {
	file *os.File

	mu    sync.Mutex // guards size and blobs
	size  int64
	blobs map[gitrepo.ID]span
}

type span struct{ Offset, Size int64 }

const recordHead = 1 + 8

func openSpool(path string) (*spool, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	s := &spool{file: file, blobs: map[gitrepo.ID]span{}}
	end, err := file.Seek(0, io.SeekEnd)
	for head := make([]byte, recordHead+256); err == nil && s.size+recordHead <= end; {
		if _, err = file.ReadAt(head, s.size); errors.Is(err, io.EOF) {
			err = nil
		}
		id := head[recordHead:][:head[0]]
		at := span{s.size + int64(recordHead+len(id)), int64(binary.BigEndian.Uint64(head[1:]))}
		if at.Size < 0 || at.Size > end-at.Offset {
			break // an earlier process ended while it wrote this
		}
		s.note(gitrepo.ID(id), at)
	}
	if err = errors.Join(err, file.Truncate(s.size)); err != nil {
		file.Close()
		return nil, err
	}
	return s, nil
}

func (s *spool) note(id gitrepo.ID, at span) {
	if s.size = at.Offset + at.Size; id != "" {
		s.blobs[id] = at
	}
}

// put stores data, once for each id. Data without an id is found only by its span.
func (s *spool) put(id gitrepo.ID, data []byte) (span, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at, ok := s.blobs[id]; ok {
		return at, nil
	}
	head := append(binary.BigEndian.AppendUint64([]byte{byte(len(id))}, uint64(len(data))), id...)
	at := span{s.size + int64(len(head)), int64(len(data))}
	_, headErr := s.file.WriteAt(head, s.size)
	_, dataErr := s.file.WriteAt(data, at.Offset)
	if err := errors.Join(headErr, dataErr); err != nil {
		return span{}, errors.Join(err, s.file.Truncate(s.size))
	}
	s.note(id, at)
	return at, nil
}

// keep stores c, if it has any bytes to store.
func (s *spool) keep(c content) error {
	if !c.exists() || c.err != nil {
		return nil
	}
	_, err := s.put(c.ID, c.data)
	return err
}

func (s *spool) find(id gitrepo.ID) (span, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at, ok := s.blobs[id]
	return at, ok
}

func (s *spool) reader(at span) io.Reader { return io.NewSectionReader(s.file, at.Offset, at.Size) }
