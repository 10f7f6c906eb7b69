package runlog

import (
	"context"
	"encoding/json"

	"github.com/nats-io/nats.go/jetstream"

	"runwire.dev/runwire/internal/checkpoint"
)

// Head is the latest state of a thread. It outlives the thread's AgentRuns.
type Head struct {
	Checkpoint checkpoint.BlobID `json:"checkpoint"`
	// Turn counts the thread's checkpoints. Positions in the stream would not do, as a server
	// that lost writes gives them out again.
	Turn int `json:"turn"`
}

// Head returns the zero value for a thread that has no checkpoint.
func (l *Log) Head(ctx context.Context, thread Thread) (Head, error) {
	var head Head
	msg, err := l.latest(ctx, threadStream(thread.Namespace), thread.prefix()+"head")
	if msg != nil {
		err = json.Unmarshal(msg.Data, &head)
	}
	return head, err
}

// Advance sets a thread's head, unless a later run has done so.
func (l *Log) Advance(ctx context.Context, thread Thread, head Head) error {
	// After NATS has lost writes, several turns of one thread put their heads back at once.
	l.advancing.Lock()
	defer l.advancing.Unlock()
	current, err := l.Head(ctx, thread)
	if err != nil || current.Turn >= head.Turn {
		return err
	}
	data, err := json.Marshal(head)
	if err == nil {
		_, err = l.js.Publish(ctx, thread.prefix()+"head", data)
	}
	return l.explain(err)
}

func sessionSubject(namespace, sandbox, sessionID string) string {
	return threadRoot + namespace + ".sessions." + token(sandbox, sessionID)
}

// NoteSession records the thread that holds a session. The first thread keeps it, since the id
// comes from an agent, which could name another thread's.
func (l *Log) NoteSession(ctx context.Context, namespace, sandbox, sessionID, threadID string) error {
	_, err := l.js.Publish(ctx, sessionSubject(namespace, sandbox, sessionID), []byte(threadID),
		jetstream.WithExpectLastSequencePerSubject(0))
	if isWrongPosition(err) {
		return nil
	}
	return l.explain(err)
}

// ThreadOfSession returns the id of the thread that holds or held a session, or "".
func (l *Log) ThreadOfSession(ctx context.Context, namespace, sandbox, sessionID string) (string, error) {
	msg, err := l.latest(ctx, threadStream(namespace), sessionSubject(namespace, sandbox, sessionID))
	if msg == nil {
		return "", err
	}
	return string(msg.Data), nil
}
