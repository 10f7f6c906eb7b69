package runlog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"runwire.dev/runwire/event"
)

// partBytes is NATS's default max_payload, less room for our headers and the server's.
const partBytes = 1<<20 - 4<<10

// Entry is one event of a run's log.
type Entry struct {
	// Number counts from 1, with no gap.
	Number uint64
	// Data is the event as one line of JSON.
	Data []byte
	// Last is set on the run's ending.
	Last bool
}

// Event decodes the entry.
func (e Entry) Event() (event.Event, error) { return event.Unmarshal(e.Data) }

// Tail is where a log stands. The zero value is an empty log.
type Tail struct {
	// Position is the stream's sequence number of the last message.
	Position uint64 `json:"position"`
	// Number is that of the last whole event.
	Number uint64 `json:"number"`
	// Parts counts the messages stored of the event after it.
	Parts int `json:"-"`
	// Writer is the pod that wrote last, or empty for the controller.
	Writer string `json:"-"`
	Ended  bool   `json:"-"`
}

// frame is one NATS message of a log.
type frame struct {
	number      uint64
	part, parts int // both 1 for a whole event
	writer      string
	end         bool
	data        []byte
	position    uint64 // known once stored
}

func split(entry Entry, writer string) []frame {
	parts := max((len(entry.Data)+partBytes-1)/partBytes, 1)
	frames := make([]frame, parts)
	for i := range frames {
		frames[i] = frame{
			number: entry.Number, part: i + 1, parts: parts, writer: writer, end: entry.Last && i == parts-1,
			data: entry.Data[i*partBytes : min((i+1)*partBytes, len(entry.Data))],
		}
	}
	return frames
}

func splitAll(entries []Entry, writer string) (frames []frame) {
	for _, entry := range entries {
		frames = append(frames, split(entry, writer)...)
	}
	return frames
}

func (f frame) message(subject string) *nats.Msg {
	header := nats.Header{headerNumber: {strconv.FormatUint(f.number, 10)}}
	if f.parts > 1 {
		header.Set(headerPart, fmt.Sprintf("%d/%d", f.part, f.parts))
	}
	if f.writer != "" {
		header.Set(headerWriter, f.writer)
	}
	if f.end {
		header.Set(headerEnd, "true")
	}
	return &nats.Msg{Subject: subject, Header: header, Data: f.data}
}

// parseFrame reads a message that the stream republished, or gave to a direct get.
func parseFrame(header nats.Header, data []byte) (frame, error) {
	f, err := parseStoredFrame(header, data)
	if err != nil {
		return f, err
	}
	if f.position, err = strconv.ParseUint(header.Get(jetstream.SequenceHeader), 10, 64); err != nil {
		return f, fmt.Errorf("a message of the log has no %s: %w", jetstream.SequenceHeader, err)
	}
	return f, nil
}

// parseStoredFrame reads a message as it was written, and so without its position.
func parseStoredFrame(header nats.Header, data []byte) (frame, error) {
	f := frame{part: 1, parts: 1, writer: header.Get(headerWriter), end: header.Get(headerEnd) != "", data: data}
	var err error
	if f.number, err = strconv.ParseUint(header.Get(headerNumber), 10, 64); err != nil {
		return f, fmt.Errorf("a message of the log has no %s: %w", headerNumber, err)
	}
	if part, parts, ok := strings.Cut(header.Get(headerPart), "/"); ok {
		f.part, _ = strconv.Atoi(part)
		f.parts, _ = strconv.Atoi(parts)
	}
	return f, nil
}

// tail is where a log stands whose last message is f.
func (f frame) tail() Tail {
	if f.part < f.parts {
		return Tail{Position: f.position, Number: f.number - 1, Parts: f.part, Writer: f.writer}
	}
	return Tail{Position: f.position, Number: f.number, Writer: f.writer, Ended: f.end}
}

// Joiner turns the messages of a run's subject into entries, in order and each once.
type Joiner struct {
	// After is the number of the last entry given. Set it to start later than the first.
	After uint64

	joined []byte
	parts  int
}

// GapError says that messages were missed. The joiner can go on from its After.
type GapError struct{ After, Got uint64 }

func (e *GapError) Error() string {
	return fmt.Sprintf("event %d came after event %d", e.Got, e.After)
}

// Add takes a message from [Run.Subject]. It reports false for a repeat, or for a part that
// does not complete its event.
func (j *Joiner) Add(msg *nats.Msg) (Entry, bool, error) {
	f, err := parseFrame(msg.Header, msg.Data)
	if err != nil {
		return Entry{}, false, err
	}
	return j.add(f)
}

func (j *Joiner) add(f frame) (Entry, bool, error) {
	switch {
	case f.number <= j.After:
		return Entry{}, false, nil
	case f.number > j.After+1 || (f.part != 1 && f.part != j.parts+1):
		return Entry{}, false, &GapError{j.After, f.number}
	case f.part == 1:
		// This also drops an event whose writer died between its parts.
		j.joined = slices.Clip(f.data)
	default:
		j.joined = append(j.joined, f.data...)
	}
	if j.parts = f.part; f.part < f.parts {
		return Entry{}, false, nil
	}
	entry := Entry{Number: f.number, Data: j.joined, Last: f.end}
	*j = Joiner{After: f.number}
	return entry, true, nil
}
