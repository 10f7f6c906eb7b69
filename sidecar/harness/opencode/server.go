package opencode

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"time"

	"github.com/tidwall/gjson"

	"runwire.dev/runwire/sidecar/harness/internal/cli"
)

const (
	username      = "runwire"
	maxReplyBytes = 1 << 20
)

var (
	errNotFound = errors.New("it is not in OpenCode's database")
	// Only the port is taken from the program, which is not trusted to name a host.
	listening = regexp.MustCompile(`listening on http://127\.0\.0\.1:(\d+)`)
	// As a bare transport it follows no redirect and uses no proxy.
	transport = &http.Transport{DisableKeepAlives: true}
)

// server is the program's HTTP API.
type server struct {
	program       *cli.Program
	password, url string
}

func (s *server) awaitListening() error {
	lines := cli.NewLines(s.program.Stdout)
	for s.url == "" {
		line, ok := lines.Next()
		if !ok {
			return cli.ErrEnded
		}
		if match := listening.FindSubmatch(line); match != nil {
			s.url = "http://127.0.0.1:" + string(match[1])
		}
	}
	go func() { _, _ = io.Copy(io.Discard, s.program.Stdout) }()
	return nil
}

// open returns the body of a successful answer. It is cut off soon after the program's exit,
// in case a child has inherited the connection.
func (s *server) open(method, path string, body any) (io.ReadCloser, error) {
	var payload []byte
	if body != nil {
		var err error
		if payload, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-s.program.Done()
		time.AfterFunc(cli.Grace, cancel)
	}()
	request, err := http.NewRequestWithContext(ctx, method, s.url+path, bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth(username, s.password)
	request.Header.Set("Content-Type", "application/json")
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", cli.ErrEnded, err)
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return nil, errNotFound
	}
	said, _ := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	return nil, fmt.Errorf("%s %s gave %s: %s", method, path, response.Status, said)
}

func (s *server) call(method, path string, body any) (gjson.Result, error) {
	answer, err := s.open(method, path, body)
	if err != nil {
		return gjson.Result{}, err
	}
	defer answer.Close()
	reply, err := io.ReadAll(io.LimitReader(answer, maxReplyBytes))
	return gjson.ParseBytes(reply), err
}
