package runlog

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
)

const lengthBytes = 4

// chunkSpool is the chunks that a run has put, on the pod's disk, each after its length.
type chunkSpool struct {
	path string

	mu   sync.Mutex // guards the rest
	file *os.File   // nil until the first chunk
	size int64
}

// reopen takes over the chunks of a sidecar that died, less a last one that was cut short.
func (s *chunkSpool) reopen() error {
	file, err := os.OpenFile(s.path, os.O_RDWR, 0)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	s.file = file
	err = readChunks(file, func(chunk []byte) error { s.size += int64(lengthBytes + len(chunk)); return nil })
	return errors.Join(err, file.Truncate(s.size))
}

// add may be tried again after an error.
func (s *chunkSpool) add(chunk []byte) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		s.file, err = os.OpenFile(s.path, os.O_RDWR|os.O_CREATE, 0o600)
	}
	if err == nil {
		_, err = s.file.WriteAt(binary.BigEndian.AppendUint32(nil, uint32(len(chunk))), s.size)
	}
	if err == nil {
		_, err = s.file.WriteAt(chunk, s.size+lengthBytes)
	}
	if err != nil {
		return fmt.Errorf("the pod's disk cannot hold the run's checkpoint: %w", err)
	}
	s.size += int64(lengthBytes + len(chunk))
	return nil
}

// each visits the chunks that are there now.
func (s *chunkSpool) each(visit func([]byte) error) error {
	s.mu.Lock()
	chunks := io.NewSectionReader(s.file, 0, s.size)
	s.mu.Unlock()
	return readChunks(chunks, visit)
}

func (s *chunkSpool) remove() {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _ = s.file.Close(), os.Remove(s.path)
}

func readChunks(r io.Reader, visit func([]byte) error) error {
	for {
		var length uint32
		err := binary.Read(r, binary.BigEndian, &length)
		chunk := make([]byte, min(length, chunkBytes))
		if err == nil {
			_, err = io.ReadFull(r, chunk)
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		}
		if err == nil {
			err = visit(chunk)
		}
		if err != nil {
			return err
		}
	}
}
