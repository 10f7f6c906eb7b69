package runlog

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"runwire.dev/runwire/event"
)

// spool is a run's events on the pod's disk, one a line, so that line n is event n.
// It is not synced: it has to outlive the sidecar's process, not its node.
type spool struct {
	file  *os.File
	size  int64
	count uint64
}

// openSpool takes over what is in the file, less a last line that was cut short.
func openSpool(path string) (*spool, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	s := &spool{file: file}
	for entry, err := range readSpool(file) {
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		s.size, s.count = s.size+int64(len(entry.Data))+1, entry.Number
	}
	return s, file.Truncate(s.size)
}

// add may be tried again after an error.
func (s *spool) add(entries []Entry) error {
	var lines []byte
	for _, entry := range entries {
		lines = append(append(lines, entry.Data...), '\n')
	}
	if _, err := s.file.WriteAt(lines, s.size); err != nil {
		return fmt.Errorf("the pod's disk cannot hold the run's events: %w", err)
	}
	s.size += int64(len(lines))
	s.count += uint64(len(entries))
	return nil
}

func (s *spool) entries() iter.Seq2[Entry, error] {
	return readSpool(io.NewSectionReader(s.file, 0, s.size))
}

func (s *spool) remove() { _, _ = s.file.Close(), os.Remove(s.file.Name()) }

func readSpool(r io.Reader) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		lines := bufio.NewReader(r)
		for number := uint64(1); ; number++ {
			line, err := lines.ReadBytes('\n')
			if errors.Is(err, io.EOF) {
				return
			} else if err != nil {
				yield(Entry{}, err)
				return
			}
			if !yield(Entry{Number: number, Data: line[:len(line)-1], Last: event.TypeOf(line).IsEnding()}, nil) {
				return
			}
		}
	}
}
