// Package chat speaks the AG-UI chat protocol: it turns a request into an AgentRun, a log into
// the frames that chat clients take, and a transcript into the messages that they restore.
package chat

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/streamer/httpapi"
)

// Limits of a request.
const (
	// MaxRequestBytes is large because clients send their whole history, with its attachments.
	MaxRequestBytes = 128 << 20
	maxIDBytes      = 512
	maxAttachments  = 20
)

// turn is what is new in a request.
type turn struct {
	messageID, prompt string
	attachments       []attachment
}

type attachment struct {
	mimeType string
	data     []byte
}

// refuse returns a reason meant for the user. Chat clients show it only if it comes as an event.
func refuse(format string, args ...any) error {
	return event.Failf(event.CodeInvalidRun, format, args...)
}

func checkID(name, id string) error {
	if id == "" || len(id) > maxIDBytes {
		return httpapi.Problemf(http.StatusBadRequest, "%s must be a string of 1 to %d bytes.", name, maxIDBytes)
	}
	return nil
}

func newTurn(request *httpapi.ChatRequest) (*turn, error) {
	if len(request.Resume) > 0 {
		return nil, httpapi.Problemf(http.StatusConflict, "The request has resume, but no run of this thread waits for an answer.")
	}
	for _, message := range slices.Backward(request.Messages) {
		switch message.Role {
		case event.RoleUser:
			return readTurn(message)
		case event.RoleAssistant, event.RoleTool:
			// The user message before this one has been given to the agent already.
			return nil, httpapi.Problemf(http.StatusBadRequest, "messages must end with the new user message, not with one of role %s.", message.Role)
		}
	}
	return nil, httpapi.Problemf(http.StatusBadRequest, "messages must hold a user message.")
}

func readTurn(message httpapi.ChatMessage) (*turn, error) {
	t := &turn{messageID: message.ID}
	if len(t.messageID) > maxIDBytes {
		return nil, checkID("A message's id", t.messageID)
	}
	var parts []httpapi.ContentPart
	if json.Unmarshal(message.Content, &t.prompt) != nil && json.Unmarshal(message.Content, &parts) != nil {
		return nil, httpapi.Problemf(http.StatusBadRequest, "A user message's content must be a string, or a list of parts.")
	}
	var texts []string
	for _, part := range parts {
		if part.Type == "text" {
			texts = append(texts, part.Text)
			continue
		}
		attached, err := readAttachment(part)
		if err != nil {
			return nil, err
		}
		t.attachments = append(t.attachments, attached)
	}
	switch t.prompt += strings.Join(texts, "\n\n"); {
	case strings.TrimSpace(t.prompt) == "":
		return nil, refuse("The message has no text. Say what the agent should do.")
	case len(t.attachments) > maxAttachments:
		return nil, refuse("The message has %d attachments, and may have %d at most.", len(t.attachments), maxAttachments)
	}
	return t, nil
}

func readAttachment(part httpapi.ContentPart) (attachment, error) {
	if part.Type != "image" && part.Type != "document" {
		return attachment{}, refuse("Only images and documents can be attached, not %.40q.", part.Type)
	}
	source := part.Source
	if rest, ok := strings.CutPrefix(source.Value, "data:"); ok {
		about, data, _ := strings.Cut(rest, ";base64,")
		mimeType, _, _ := strings.Cut(about, ";")
		source = httpapi.ContentSource{Type: "data", Value: data, MIMEType: cmp.Or(source.MIMEType, mimeType)}
	}
	if source.Type == "" {
		return attachment{}, refuse(`An attached %s needs "source": {"type": "data", "value": BASE64, "mimeType": TYPE}.`, part.Type)
	} else if source.Type != "data" {
		return attachment{}, refuse("An attachment is never fetched from a URL. Send the %s itself, as base64.", part.Type)
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(source.Value, "=\r\n"))
	switch {
	case err != nil || len(data) == 0:
		return attachment{}, refuse("An attached %s is empty, or is not base64.", part.Type)
	case len(data) > httpapi.MaxAttachmentBytes:
		return attachment{}, refuse("An attached %s has %d bytes, and may have %d MiB at most.", part.Type, len(data), httpapi.MaxAttachmentBytes>>20)
	case source.MIMEType == "":
		return attachment{}, refuse("An attached %s has no mimeType.", part.Type)
	}
	return attachment{source.MIMEType, data}, nil
}
