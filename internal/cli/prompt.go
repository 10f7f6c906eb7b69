package cli

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"runwire.dev/runwire/client"
	"runwire.dev/runwire/internal/terminal"
	"runwire.dev/runwire/streamer/httpapi"
)

// maxInputBytes is above the longest prompt that an AgentRun can hold.
const maxInputBytes = 4 << 20

// readPrompt takes a file as editors save it: with a byte order mark, as UTF-16, or with CRLF.
func readPrompt(stdin io.Reader, args []string) (string, error) {
	if len(args) > 0 && args[0] != "-" {
		return args[0], nil
	} else if terminal.Is(stdin) {
		return "", errors.New("give the prompt as an argument, in quotes, or pipe it in")
	}
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(stdin, unicode.BOMOverride(transform.Nop)), maxInputBytes+1))
	switch {
	case err != nil:
		return "", fmt.Errorf("read the prompt: %w", err)
	case len(data) > maxInputBytes:
		return "", fmt.Errorf("the prompt is over %d MiB; send long text with --attach", maxInputBytes>>20)
	case !utf8.Valid(data):
		return "", errors.New("the prompt is not UTF-8 text; save it as that, or send the file with --attach")
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n"), nil
}

func readAttachments(paths []string) (attachments []client.Attachment, err error) {
	for _, path := range paths {
		data, err := readAttachment(path)
		if err != nil {
			return nil, err
		}
		mimeType, _, _ := strings.Cut(http.DetectContentType(data), ";")
		attachments = append(attachments, client.Attachment{MIMEType: mimeType, Data: data})
	}
	return attachments, nil
}

func readAttachment(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, httpapi.MaxAttachmentBytes+1))
	if len(data) > httpapi.MaxAttachmentBytes {
		return nil, fmt.Errorf("%s is over %d MiB, the most that can be attached", path, httpapi.MaxAttachmentBytes>>20)
	}
	return data, err
}
