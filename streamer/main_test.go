package streamer_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"runwire.dev/runwire/internal/controlplane/controlplanetest"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/streamertest"
	"runwire.dev/runwire/test/expect"
)

const chatPath = "/sandboxes/app/chat"

var cluster *rest.Config

func TestMain(m *testing.M) { controlplanetest.Main(m, &cluster) }

// response is an answer whose body has not been read.
type response struct {
	Status int
	Header http.Header
	t      *testing.T
	body   *bufio.Reader
	close  func() error
}

// ask sends "METHOD PATH" under the namespace, with the client's token unless a header replaces it.
func ask(t *testing.T, env *streamertest.Env, request, body string, headers ...string) *response {
	t.Helper()
	method, path, _ := strings.Cut(request, " ")
	if !strings.HasPrefix(path, "http") {
		path = env.URL + "/v1/namespaces/" + env.Namespace + path
	}
	r := expect.Must(http.NewRequestWithContext(t.Context(), method, path, strings.NewReader(body)))
	r.Close = true // a kept connection may lead to a streamer that the test has stopped
	r.Header.Set("Authorization", "Bearer "+env.Token)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Set(name, value)
	}
	answer, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { answer.Body.Close() })
	holdToOpenAPI(t, answer)
	return &response{answer.StatusCode, answer.Header, t, bufio.NewReader(answer.Body), answer.Body.Close}
}

func bearer(token string) string { return "Authorization: Bearer " + token }

func (r *response) want(status int) *response {
	r.t.Helper()
	if r.Status != status {
		body, _ := r.body.Peek(1)
		body, _ = r.body.Peek(len(body) * r.body.Buffered())
		r.t.Fatalf("got status %d, want %d: %s", r.Status, status, body)
	}
	return r
}

func (r *response) text() string {
	r.t.Helper()
	body, err := io.ReadAll(r.body)
	if err != nil {
		r.t.Fatal(err)
	}
	return string(body)
}

// problem checks an error's status, and that its detail has the given words.
func (r *response) problem(status int, words string) {
	r.t.Helper()
	var p httpapi.Problem
	err := json.Unmarshal([]byte(r.want(status).text()), &p)
	if err != nil || r.Header.Get("Content-Type") != httpapi.MediaProblem || p.Status != status || !strings.Contains(p.Detail, words) {
		r.t.Errorf("got %+v as %s (%v), want a problem that says %q", p, r.Header.Get("Content-Type"), err, words)
	}
}

type frame struct{ ID, Data string }

// next returns the next SSE frame, or false at a clean end.
func (r *response) next() (f frame, ok bool) {
	r.t.Helper()
	for {
		line, err := r.body.ReadString('\n')
		if errors.Is(err, io.EOF) && line == "" {
			return f, false
		} else if err != nil {
			r.t.Fatal(err)
		}
		switch name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": "); name {
		case "id":
			f.ID = value
		case "data":
			f.Data = value
			return f, true
		}
	}
}

func (r *response) frames() []frame {
	r.t.Helper()
	r.want(http.StatusOK)
	var all []frame
	for f, ok := r.next(); ok; f, ok = r.next() {
		all = append(all, f)
	}
	return all
}
