package runlog

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/errgroup"

	"runwire.dev/runwire/internal/checkpoint"
)

// A blob is cut into chunks, each stored under its hash, so a file that grew costs only its
// new end. Its id is a letter and a hash: of its one chunk, or of a chunk that lists the others.
const (
	chunkBytes     = 512 << 10
	chunksInFlight = 16
	singleChunk    = "c"
	chunkList      = "l"
	hashLength     = 2 * sha256.Size
	// MaxBlobBytes is what one list of chunks can hold: 4 GiB.
	MaxBlobBytes = chunkBytes / hashLength * chunkBytes
)

// missingPatience is how long a missing chunk is waited for: a replica may be behind, or the
// pod that put it may be about to put it back.
const missingPatience = 2 * time.Second

// ErrBlobLost means that stored content is missing or damaged.
var ErrBlobLost = errors.New("stored content is missing or damaged")

// KnownChunks remembers what a thread has stored. The zero value is empty.
type KnownChunks struct{ hashes sync.Map }

// Blobs stores and reads one thread's content. It implements checkpoint's Source and Sink.
type Blobs struct {
	log     *Log
	thread  Thread
	known   *KnownChunks
	uploads errgroup.Group
	// keep, if set, gets each chunk before NATS does.
	keep func(context.Context, []byte) error
}

// Blobs returns a thread's store. A caller that keeps known saves sending content again; it may be nil.
func (l *Log) Blobs(thread Thread, known *KnownChunks) *Blobs {
	if known == nil {
		known = new(KnownChunks)
	}
	b := &Blobs{log: l, thread: thread, known: known}
	b.uploads.SetLimit(chunksInFlight)
	return b
}

// Put starts to store content, and goes on through an outage until ctx ends. [Blobs.Flush] waits for it.
func (b *Blobs) Put(ctx context.Context, content io.Reader) (checkpoint.BlobID, error) {
	var hashes []byte
	for {
		chunk, err := io.ReadAll(io.LimitReader(content, chunkBytes))
		if err != nil {
			return "", err
		}
		if len(chunk) > 0 || len(hashes) == 0 {
			hashes = append(hashes, b.putChunk(ctx, chunk)...)
		}
		if len(hashes) > chunkBytes {
			return "", fmt.Errorf("the content is larger than %d bytes", MaxBlobBytes)
		}
		if len(chunk) < chunkBytes {
			break
		}
	}
	if len(hashes) == hashLength {
		return checkpoint.BlobID(singleChunk + string(hashes)), nil
	}
	return checkpoint.BlobID(chunkList + b.putChunk(ctx, hashes)), nil
}

// Flush waits until all that was put is stored.
func (b *Blobs) Flush() error { return b.uploads.Wait() }

func (b *Blobs) putChunk(ctx context.Context, chunk []byte) string {
	hash := hashOf(chunk)
	if _, ok := b.known.hashes.Load(hash); ok {
		return hash
	}
	b.uploads.Go(func() error {
		if b.keep != nil {
			if err := b.keep(ctx, chunk); err != nil {
				return err
			}
		}
		_, err := retry(ctx, func() (struct{}, error) {
			err := b.log.storeChunk(ctx, b.thread, hash, chunk)
			if isFull(err) {
				err = backoff.Permanent(err)
			}
			return struct{}{}, err
		})
		if err == nil {
			b.known.hashes.Store(hash, true)
		}
		return err
	})
	return hash
}

func (l *Log) storeChunk(ctx context.Context, thread Thread, hash string, chunk []byte) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err := l.js.Publish(ctx, thread.chunkSubject(hash), chunk)
	return l.explain(err)
}

// Open reads a blob a chunk at a time, and checks each against its hash.
func (b *Blobs) Open(ctx context.Context, id checkpoint.BlobID) (io.Reader, error) {
	if _, err := hex.DecodeString(string(id[min(len(id), 1):])); err != nil || len(id) != 1+hashLength {
		return nil, fmt.Errorf("%w: %q names no blob", ErrBlobLost, id)
	}
	chunk, err := b.getChunk(ctx, string(id[1:]))
	if err != nil {
		return nil, err
	}
	if id[:1] == singleChunk {
		return bytes.NewReader(chunk), nil
	}
	return &chunkReader{get: func(hash string) ([]byte, error) { return b.getChunk(ctx, hash) }, hashes: chunk}, nil
}

func (b *Blobs) getChunk(ctx context.Context, hash string) ([]byte, error) {
	var missingSince time.Time
	return retry(ctx, func() ([]byte, error) {
		msg, err := b.log.lastMessage(ctx, threadStream(b.thread.Namespace), b.thread.chunkSubject(hash))
		if err != nil {
			return nil, err
		}
		if missingSince = cmp.Or(missingSince, time.Now()); msg == nil && time.Since(missingSince) < missingPatience {
			return nil, ErrBlobLost
		}
		if msg == nil || hashOf(msg.Data) != hash {
			return nil, backoff.Permanent(fmt.Errorf("%w (chunk %.12s)", ErrBlobLost, hash))
		}
		b.known.hashes.Store(hash, true)
		return msg.Data, nil
	})
}

func hashOf(chunk []byte) string {
	sum := sha256.Sum256(chunk)
	return hex.EncodeToString(sum[:])
}

type chunkReader struct {
	get           func(hash string) ([]byte, error)
	hashes, chunk []byte
}

func (r *chunkReader) Read(p []byte) (n int, err error) {
	for len(r.chunk) == 0 {
		if len(r.hashes) < hashLength {
			return 0, io.EOF
		}
		hash := string(r.hashes[:hashLength])
		if _, err := hex.DecodeString(hash); err != nil {
			return 0, ErrBlobLost
		}
		if r.chunk, err = r.get(hash); err != nil {
			return 0, err
		}
		r.hashes = r.hashes[hashLength:]
	}
	n = copy(p, r.chunk)
	r.chunk = r.chunk[n:]
	return n, nil
}
