package gitrepo

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os/exec"
	"strconv"
	"strings"

	"runwire.dev/runwire/sidecar/disk"
)

// ID is an object's id, as raw bytes.
type ID string

func (id ID) String() string { return hex.EncodeToString([]byte(id)) }

func parseID(text string) (ID, error) {
	raw, err := hex.DecodeString(text)
	return ID(raw), err
}

const sha256Digits = 2 * sha256.Size

// NewBlobHash returns the hash that gives the ID of the next size bytes, in the repository that has commit.
func NewBlobHash(commit string, size int64) hash.Hash {
	h := sha1.New()
	if len(commit) == sha256Digits {
		h = sha256.New()
	}
	fmt.Fprintf(h, "blob %d\x00", size)
	return h
}

// ModeSubmodule is the mode of a tree's entry that stands for another repository.
const ModeSubmodule uint32 = 0o160000

// Entry is a file, symlink or submodule of a commit.
type Entry struct {
	Path string
	Mode uint32
	ID   ID
}

// Walk calls visit for each entry of commit, folder by folder.
func (r *Repo) Walk(ctx context.Context, commit string, visit func(Entry)) error {
	cmd := r.command(ctx, "ls-tree", "-r", "-z", commit)
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	for records := bufio.NewReaderSize(out, 64<<10); ; {
		record, err := records.ReadString(0)
		if err != nil {
			break
		}
		head, path, _ := strings.Cut(record[:len(record)-1], "\t")
		mode, modeErr := strconv.ParseUint(head[:min(len(head), 6)], 8, 32)
		id, idErr := parseID(head[strings.LastIndexByte(head, ' ')+1:])
		if modeErr != nil || idErr != nil {
			return errors.Join(fmt.Errorf("git ls-tree printed %q", record), cmd.Cancel(), cmd.Wait())
		}
		visit(Entry{Path: path, Mode: uint32(mode), ID: id})
	}
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("git ls-tree: %w", err)
	}
	return nil
}

// catFile is a git process that stays up to serve content, which costs a fiftieth of starting one.
type catFile struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

// Blob returns stored content. The error is [disk.ErrTooLarge] if it has more than limit bytes.
func (r *Repo) Blob(id ID, limit int64) ([]byte, error) {
	r.catMu.Lock()
	defer r.catMu.Unlock()
	if err := r.startCat(); err != nil {
		return nil, err
	}
	data, err := r.cat.read(id, limit)
	if err != nil {
		r.stopCat()
	}
	return data, err
}

// Warm starts what Blob needs, so that its first call is as quick as the rest.
func (r *Repo) Warm() error {
	r.catMu.Lock()
	defer r.catMu.Unlock()
	return r.startCat()
}

func (r *Repo) startCat() error {
	if r.cat != nil {
		return nil
	}
	cmd := r.command(context.Background(), "cat-file", "--batch")
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	r.cat = &catFile{cmd: cmd, in: in, out: bufio.NewReaderSize(out, 64<<10)}
	return nil
}

func (r *Repo) stopCat() {
	if r.cat != nil {
		_ = r.cat.cmd.Cancel()
		_ = r.cat.cmd.Wait()
		r.cat = nil
	}
}

func (c *catFile) read(id ID, limit int64) ([]byte, error) {
	if _, err := io.WriteString(c.in, id.String()+"\n"); err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	head, err := c.out.ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	_, digits, _ := strings.Cut(strings.TrimSpace(head), " blob ")
	size, err := strconv.ParseInt(digits, 10, 64)
	switch {
	case err != nil:
		return nil, fmt.Errorf("git cat-file printed %q", head)
	case size > limit:
		return nil, disk.ErrTooLarge
	}
	data := make([]byte, size+1)
	if _, err := io.ReadFull(c.out, data); err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	return bytes.TrimSuffix(data, []byte("\n")), nil
}
