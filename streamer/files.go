package streamer

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"

	"runwire.dev/runwire/internal/checkpoint"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/internal/runs"
	"runwire.dev/runwire/streamer/internal/store"
	"runwire.dev/runwire/streamer/internal/transcript"
)

// handOver is how long a file is asked for when neither the sidecar nor a checkpoint has it,
// as between the sidecar's last answer and the run's ending.
const handOver = 3 * time.Second

// sendDownload sends what an agent wrote, in a way that no browser shows or runs.
func sendDownload(w http.ResponseWriter, mediaType string, write func(io.Writer) error) error {
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Content-Disposition", "attachment")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
	abortOn(write(w))
	return nil
}

func copying(content io.Reader) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	}
}

func (s *server) getPatch(w http.ResponseWriter, r *request) error {
	const mediaType = "text/x-diff; charset=utf-8"
	since := r.URL.Query().Get("since")
	if since != "" && since != "previous" {
		return httpapi.Problemf(http.StatusBadRequest, "since must be previous, or left out.")
	}
	ctx := r.Context()
	run, err := s.findRun(r)
	if err != nil {
		return err
	}
	record, err := s.recordWithPatch(ctx, run)
	if err != nil {
		return err
	}
	if record.Omitted > 0 {
		w.Header().Set(httpapi.HeaderOmitted, strconv.Itoa(record.Omitted))
	}
	if since == "" {
		return sendDownload(w, mediaType, func(w io.Writer) error { return s.store.CopyPatch(ctx, w, run.UID) })
	}
	blobs, manifest, err := s.checkpoint(ctx, record)
	if err != nil {
		return err
	}
	content := io.MultiReader()
	if manifest.TurnPatch != "" {
		if content, err = blobs.Open(ctx, manifest.TurnPatch); err != nil {
			return err
		}
	}
	return sendDownload(w, mediaType, copying(content))
}

// recordWithPatch waits for the ending of a run whose log has its file.changed already.
func (s *server) recordWithPatch(ctx context.Context, run *runs.Run) (*store.Record, error) {
	record, err := s.runs.Record(ctx, run)
	if record == nil && err == nil {
		if record, err = s.awaitEnding(ctx, run); record == nil && err == nil {
			return nil, httpapi.Problemf(http.StatusConflict, "Run %s has no patch yet. Ask again when it has ended.", run.Name)
		}
	}
	if err == nil && !record.HasPatch {
		return nil, httpapi.Problemf(http.StatusNotFound, "Run %s has no patch: it never got a workspace, or its pod was lost.", run.Name)
	}
	return record, err
}

func (s *server) awaitEnding(ctx context.Context, run *runs.Run) (*store.Record, error) {
	turn, err := s.runs.Turn(ctx, run.Run)
	if errors.Is(err, transcript.ErrEmpty) || errors.Is(err, runlog.ErrNoStream) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if turn.HasPatch {
		tail, err := s.Log.Tail(ctx, run.Run)
		if err != nil {
			return nil, err
		}
		for _, err := range s.Log.Follow(ctx, run.Run, tail.Number) {
			if err != nil {
				return nil, err
			}
		}
	}
	return s.runs.Record(ctx, run)
}

func (s *server) checkpoint(ctx context.Context, record *store.Record) (*runlog.Blobs, *checkpoint.Manifest, error) {
	if record.Checkpoint == "" {
		return nil, nil, httpapi.Problemf(http.StatusNotFound, "Run %s left no checkpoint, which is where its files would be.", record.Name)
	}
	blobs := s.Log.Blobs(runlog.ThreadOf(record.Namespace, record.Sandbox, record.ThreadID), nil)
	manifest, err := checkpoint.Load(ctx, blobs, record.Checkpoint)
	return blobs, manifest, err
}

func (s *server) getFile(w http.ResponseWriter, r *request) error {
	path, version := r.PathValue("path"), cmp.Or(r.URL.Query().Get("version"), "after")
	if version != "before" && version != "after" {
		return httpapi.Problemf(http.StatusBadRequest, "version must be before or after.")
	}
	run, err := s.findRun(r)
	if err != nil {
		return err
	}
	content, err := backoff.Retry(r.Context(), func() (io.Reader, error) {
		content, err := s.openFile(r.Context(), run, path, version == "before")
		if errors.Is(err, runlog.ErrNotLive) {
			return nil, err
		}
		return content, backoff.Permanent(err)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(handOver/100)), backoff.WithMaxElapsedTime(handOver))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return httpapi.Problemf(http.StatusNotFound, "Run %s has no %s version of %.200q. Only the files of its patch are served, by their path relative to the workspace; file.changed names those that the patch leaves out.", run.Name, version, path)
	case errors.Is(err, runlog.ErrNotLive):
		return httpapi.Problemf(http.StatusConflict, "Run %s has no pod at work. Ask again when it has started or ended.", run.Name)
	case err != nil:
		return err
	}
	return sendDownload(w, "application/octet-stream", copying(content))
}

func (s *server) openFile(ctx context.Context, run *runs.Run, path string, before bool) (io.Reader, error) {
	record, err := s.runs.Record(ctx, run)
	if err != nil {
		return nil, err
	} else if record == nil {
		return s.Log.LiveFile(ctx, run.Run, run.Thread(), path, before)
	}
	blobs, manifest, err := s.checkpoint(ctx, record)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(manifest.Files, func(f checkpoint.File) bool { return string(f.Path) == path })
	if i < 0 {
		return nil, fs.ErrNotExist
	}
	side := manifest.Files[i].After
	if before {
		side = manifest.Files[i].Before
	}
	if side == nil {
		return nil, fs.ErrNotExist
	}
	return blobs.Open(ctx, side.Blob)
}
