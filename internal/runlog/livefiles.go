package runlog

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/nats-io/nats.go"

	"runwire.dev/runwire/internal/checkpoint"
)

const liveFileTimeout = time.Minute

// ErrNotLive means that no sidecar serves the run now: it has not started, or it has ended.
var ErrNotLive = errors.New("the run has no pod at work")

type fileRequest struct {
	Path   []byte `json:"path"`
	Before bool   `json:"before"`
}

// fileReply holds a small file itself. A large one goes through the thread's blobs.
type fileReply struct {
	Data    []byte            `json:"data,omitempty"`
	Blob    checkpoint.BlobID `json:"blob,omitempty"`
	Missing bool              `json:"missing,omitempty"`
	Error   string            `json:"error,omitempty"`
}

// FileOpener opens one side of a changed file, by its path in the workspace.
type FileOpener func(ctx context.Context, path string, before bool) (io.ReadCloser, error)

// ServeFiles answers [Log.LiveFile] for a run until ctx ends.
func (l *Log) ServeFiles(ctx context.Context, run Run, thread Thread, open FileOpener) error {
	sub, err := l.nc.Subscribe(liveRoot+run.tokens(), func(msg *nats.Msg) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), liveFileTimeout)
		defer cancel()
		reply, err := answerFile(ctx, msg.Data, l.Blobs(thread, nil), open)
		if err != nil {
			reply = fileReply{Missing: errors.Is(err, fs.ErrNotExist), Error: err.Error()}
		}
		data, _ := json.Marshal(reply)
		_ = msg.Respond(data) // the asker times out
	})
	if err == nil {
		context.AfterFunc(ctx, func() { _ = sub.Drain() })
	}
	return err
}

func answerFile(ctx context.Context, question []byte, blobs *Blobs, open FileOpener) (fileReply, error) {
	var request fileRequest
	if err := json.Unmarshal(question, &request); err != nil {
		return fileReply{}, err
	}
	file, err := open(ctx, string(request.Path), request.Before)
	if err != nil {
		return fileReply{}, err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, chunkBytes))
	if err != nil || len(start) < chunkBytes {
		return fileReply{Data: start}, err
	}
	id, err := blobs.Put(ctx, io.MultiReader(bytes.NewReader(start), file))
	return fileReply{Blob: id}, errors.Join(err, blobs.Flush())
}

// LiveFile asks a run's sidecar for one side of a changed file. The error matches fs.ErrNotExist
// if there is no such side, and [ErrNotLive] if no sidecar is there to ask.
func (l *Log) LiveFile(ctx context.Context, run Run, thread Thread, path string, before bool) (io.Reader, error) {
	question, err := json.Marshal(fileRequest{[]byte(path), before})
	if err != nil {
		return nil, err
	}
	asking, cancel := context.WithTimeout(ctx, liveFileTimeout)
	defer cancel()
	msg, err := l.nc.RequestWithContext(asking, liveRoot+run.tokens(), question)
	if errors.Is(err, nats.ErrNoResponders) {
		return nil, ErrNotLive
	} else if err != nil {
		return nil, l.explain(err)
	}
	var reply fileReply
	switch err := json.Unmarshal(msg.Data, &reply); {
	case err != nil:
		return nil, err
	case reply.Missing:
		return nil, fs.ErrNotExist
	case reply.Error != "":
		return nil, errors.New(reply.Error)
	case reply.Blob != "":
		return l.Blobs(thread, nil).Open(ctx, reply.Blob)
	}
	return bytes.NewReader(reply.Data), nil
}
