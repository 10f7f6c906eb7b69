package keyproxy_test

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/keyproxy"
	"runwire.dev/runwire/test/expect"
	"runwire.dev/runwire/test/ports"
)

const key = "sk-real/0123456789"

// rig is a proxy in front of a provider, with a run under way.
type rig struct {
	*keyproxy.Proxy
	t        testing.TB
	provider *httptest.Server
	failures chan *event.RunError
	notices  chan event.Value
	end      func() []event.Usage
}

// newRig takes cfg.BaseURL as a path on the provider, unless it is a whole URL.
func newRig(t testing.TB, cfg keyproxy.Config, maxTokens int64, provider http.HandlerFunc) *rig {
	t.Helper()
	r := &rig{t: t, provider: httptest.NewServer(provider), failures: make(chan *event.RunError, 2), notices: make(chan event.Value, 10)}
	t.Cleanup(r.provider.Close)
	if !strings.HasPrefix(cfg.BaseURL, "http:") {
		cfg.BaseURL = r.provider.URL + cfg.BaseURL
	}
	var err error
	if r.Proxy, err = keyproxy.Start(cfg); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	r.end = r.Begin(maxTokens, func(err *event.RunError) { r.failures <- err }, func(notice event.Value) { r.notices <- notice })
	return r
}

func send(t testing.TB, method, url, header, value string) *http.Response {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(`{"model":"m"}`))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set(header, value)
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	return response
}

// call returns the status, and all else that the agent gets to see.
func (r *rig) call(method, path, header, value string) (int, string) {
	r.t.Helper()
	response := send(r.t, method, r.URL()+path, header, value)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		r.t.Fatal(err)
	}
	return response.StatusCode, fmt.Sprint(response.Header, response.Trailer, string(body))
}

func (r *rig) post(path string) (int, string) {
	r.t.Helper()
	return r.call(http.MethodPost, path, "Authorization", "Bearer "+r.StandInKey())
}

// wantFailure needs no wait: the run fails before the agent has its answer.
func (r *rig) wantFailure(code event.Code, message string) {
	r.t.Helper()
	got := &event.RunError{}
	if len(r.failures) > 0 {
		got = <-r.failures
	}
	if got.Code != code || !strings.Contains(got.Message, message) || strings.Contains(got.Message, key) {
		r.t.Errorf("failure = %q %q, want %q with %q", got.Code, got.Message, code, message)
	}
}

func answer(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

func TestCallsGoUnderTheBaseURL(t *testing.T) {
	for _, c := range [][3]string{
		{"", "/v1/messages?beta=true", "/v1/messages?beta=true"},
		{"/v1/", "/v1/messages", "/v1/messages"},
		{"/anthropic", "/v1/messages/count_tokens", "/anthropic/v1/messages/count_tokens"},
		{"", "/responses", "/v1/responses"},
		{"/v1\n", "/v1/responses", "/v1/responses"},
		{"/openai?api-version=1", "/v1/chat/completions", "/openai/chat/completions?api-version=1"},
	} {
		r := newRig(t, keyproxy.Config{BaseURL: c[0]}, 0, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, " ", r.URL) })
		if _, got := r.post(c[1]); !strings.HasSuffix(got, " "+c[2]) {
			t.Errorf("%s under %q gave %s, want %s", c[1], c[0], got, c[2])
		}
	}
}

func TestTheRealKeyTakesTheStandInsPlace(t *testing.T) {
	seen := make(chan []string, 1)
	provider := func(_ http.ResponseWriter, r *http.Request) {
		seen <- []string{r.Header.Get("Authorization"), r.Header.Get("X-Api-Key"), r.Header.Get("X-Team")}
	}
	want := func(headers ...string) {
		t.Helper()
		if got := <-seen; !slices.Equal(got, headers) {
			t.Errorf("the provider got %q, want %q", got, headers)
		}
	}
	r := newRig(t, keyproxy.Config{Key: "\ufeff" + key + "\r\n", Headers: http.Header{"x-team": {"docs\n"}}}, 0, provider)
	r.post("/v1/responses")
	want("Bearer "+key, "", "docs")
	r.call(http.MethodPost, "/v1/messages", "X-Api-Key", r.StandInKey())
	want("", key, "docs")
	newRig(t, keyproxy.Config{}, 0, provider).post("/v1/responses")
	want("", "", "")
}

func TestOnlyARunsModelCallsAreForwarded(t *testing.T) {
	r := newRig(t, keyproxy.Config{Key: key}, 0, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was forwarded", r.URL) })
	refused := func(want int, method, path, key string) {
		t.Helper()
		if got, _ := r.call(method, path, "X-Api-Key", key); got != want {
			t.Errorf("%s %s gave %d, want %d", method, path, got, want)
		}
	}
	refused(http.StatusUnauthorized, http.MethodPost, "/v1/messages", "")
	refused(http.StatusUnauthorized, http.MethodPost, "/v1/messages", "another")
	for _, path := range []string{"/v1/files", "/v1/messages/batches", "/v1/messages/../files", "/other/v1/messages"} {
		refused(http.StatusNotFound, http.MethodPost, path, r.StandInKey())
	}
	r.end()
	refused(http.StatusForbidden, http.MethodPost, "/v1/messages", r.StandInKey())
	refused(http.StatusNotFound, http.MethodGet, "/v1/models", r.StandInKey())
}

func TestCredentialsNeverComeBack(t *testing.T) {
	const token = "gateway-token-1"
	cfg := keyproxy.Config{Key: key, Headers: http.Header{"Gateway-Auth": {"Bearer " + token}, "X-Team": {"platform-team"}}}
	for _, status := range []int{http.StatusOK, http.StatusBadRequest} {
		r := newRig(t, cfg, 0, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Echo", key)
			w.Header().Set("Trailer", "X-Late")
			w.Header().Set("Content-Encoding", "gzip")
			w.WriteHeader(status)
			zipped := gzip.NewWriter(w)
			for _, c := range key + " " + strings.ReplaceAll(key, "/", `\/`) + " " + token + " platform-team sk-re" {
				fmt.Fprintf(zipped, "%c", c)
				_ = zipped.Flush()
				w.(http.Flusher).Flush()
			}
			_ = zipped.Close()
			w.Header().Set("X-Late", key)
		})
		_, got := r.post("/v1/responses")
		if strings.Contains(got+r.LastError(), "0123456789") || strings.Contains(got, token) || !strings.HasSuffix(got, "*** platform-team sk-re") {
			t.Errorf("the agent got %s", got)
		}
	}
}

func TestEachEventIsPassedOnBeforeTheNext(t *testing.T) {
	received := make(chan struct{})
	r := newRig(t, keyproxy.Config{Key: key}, 0, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		for {
			fmt.Fprint(w, "data: sk-\n")
			w.(http.Flusher).Flush()
			select {
			case <-received:
			case <-r.Context().Done():
				return
			}
		}
	})
	response := send(t, http.MethodPost, r.URL()+"/v1/messages", "X-Api-Key", r.StandInKey())
	defer response.Body.Close()
	lines := bufio.NewReader(response.Body)
	for range 10 {
		if line, err := lines.ReadString('\n'); line != "data: sk-\n" {
			t.Fatalf("got %q, %v", line, err)
		}
		received <- struct{}{}
	}
	r.end()
	if _, err := io.ReadAll(lines); err == nil {
		t.Error("the call outlived its run")
	}
}

const messagesStream = "event: message_start\r\n" +
	`data: {"message":{"model":"m","usage":{"input_tokens":70,"cache_read_input_tokens":20,"cache_creation_input_tokens":10,"output_tokens":1}}}` + "\r\n\r\n" +
	`data: {"delta":{"text":"\"usage\":{\"output_tokens\":999}"}}` + "\n\n" +
	`data: {"usage":{"output_tokens":30}}` + "\n\n"

func TestTokensAreCounted(t *testing.T) {
	const (
		responses = `{"model":"m","usage":{"input_tokens":100,"input_tokens_details":{"cached_tokens":20},"output_tokens":30,"output_tokens_details":{"reasoning_tokens":10}}}`
		chat      = `{"model":"m","usage":{"prompt_tokens":100,"prompt_tokens_details":{"cached_tokens":20},"completion_tokens":30,"completion_tokens_details":{"reasoning_tokens":10}}}`
	)
	for _, c := range [][2]string{
		{"/v1/messages", messagesStream},
		{"/v1/responses", `data: {"response":{"usage":null}}` + "\n\n" + `data: {"response":` + responses + "}\n\n"},
		{"/v1/responses", strings.ReplaceAll(responses, ",", ",\n")},
		{"/v1/chat/completions", "data:" + chat + "\n\ndata:" + chat + "\n\ndata: [DONE]\n\n"},
	} {
		r := newRig(t, keyproxy.Config{}, 260, answer(c[1]))
		r.post(c[0])
		r.post(c[0])
		want := event.Usage{Model: "m", InputTokens: 200, OutputTokens: 60, TotalTokens: 260, CachedInputTokens: 40, ReasoningTokens: 20}
		if c[0] == "/v1/messages" {
			want.CacheWriteInputTokens, want.ReasoningTokens = 20, 0
		}
		if diff := cmp.Diff([]event.Usage{want}, r.end()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c[0], diff)
		}
		r.wantFailure("", "")
	}
}

func TestTokenLimitStopsTheRun(t *testing.T) {
	for _, body := range []string{messagesStream, strings.Repeat("data: {}\n\n", 130)} { // with usage, and without
		r := newRig(t, keyproxy.Config{}, 200, answer(body))
		r.post("/v1/messages")
		r.wantFailure("", "")
		r.post("/v1/messages")
		r.wantFailure(event.CodeTokenLimit, "limit of 200")
		if status, _ := r.post("/v1/messages"); status != http.StatusForbidden {
			t.Errorf("a call past the limit gave %d", status)
		}
	}
}

func TestProviderErrors(t *testing.T) {
	const dropped = 0
	for name, c := range map[string]struct {
		statuses []int
		code     event.Code
		message  string
	}{
		"a rejected key":            {[]int{401}, event.CodeModelKeyRejected, "401 no luck for ****"},
		"a key that is revoked":     {[]int{200, 401, 401, 401}, event.CodeModelKeyRejected, "no luck"},
		"retries that work":         {[]int{429, 500, dropped, 200, 401, 200}, "", ""},
		"a redirect":                {[]int{307}, event.CodeModelUnreachable, `redirects to "/elsewhere"`},
		"a host that only hangs up": {make([]int, 5), event.CodeModelUnreachable, "harness.baseURL"},
	} {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int64
			r := newRig(t, keyproxy.Config{Key: key}, 0, func(w http.ResponseWriter, _ *http.Request) {
				status := c.statuses[calls.Add(1)-1]
				if status == dropped {
					panic(http.ErrAbortHandler)
				}
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(status)
				fmt.Fprintf(w, `{"error":{"message":"no luck for %s"}}`, key)
			})
			for _, status := range c.statuses {
				r.wantFailure("", "")
				r.post("/v1/messages")
				if said := r.LastError(); strings.Contains(said, "no luck") != (status >= 400) && status != dropped {
					t.Errorf("after %d the last error is %q", status, said)
				}
			}
			r.wantFailure(c.code, c.message)
			if int(calls.Load()) != len(c.statuses) {
				t.Errorf("the provider got %d calls, want %d", calls.Load(), len(c.statuses))
			}
		})
	}
}

func TestACallThatWillBeTriedAgainIsExplained(t *testing.T) {
	const dropped = 0
	for status, want := range map[int]string{
		200: "", 400: "", 401: "", dropped: "the connection broke",
		429: "429 busy for ****************** (Retry-After: 30)", 500: "500 busy", 529: "529 busy",
	} {
		r := newRig(t, keyproxy.Config{Key: key}, 0, func(w http.ResponseWriter, _ *http.Request) {
			if status == dropped {
				panic(http.ErrAbortHandler)
			}
			w.Header().Set("Retry-After", "30")
			w.WriteHeader(status)
			fmt.Fprintf(w, `{"error":{"message":"busy for %s"}}`, key)
		})
		r.post("/v1/messages/count_tokens") // no agent waits long for this
		r.post("/v1/messages")
		var got event.SandboxStatus
		if len(r.notices) > 0 {
			got = (<-r.notices).(event.SandboxStatus)
		}
		if (got.Phase == event.PhaseRetrying) != (want != "") || !strings.Contains(got.Message, want) || len(r.notices) > 0 {
			t.Errorf("status %d gave %+v and %d more, want one with %q", status, got, len(r.notices), want)
		}
	}
}

func TestUnreachableHostFailsTheRun(t *testing.T) {
	r := newRig(t, keyproxy.Config{BaseURL: "http://" + ports.Refusing(t), Key: key}, 0, answer(""))
	r.post("/v1/messages")
	r.wantFailure(event.CodeModelUnreachable, "connection refused")
}

func TestBadConfigIsRefused(t *testing.T) {
	const base = "http://127.0.0.1:1"
	for _, cfg := range []keyproxy.Config{
		{BaseURL: "models.example"},
		{BaseURL: "http://me:" + key + "@127.0.0.1:1"},
		{BaseURL: base, Key: key + "\nmore"},
		{BaseURL: base, Headers: http.Header{"X-Token": {key + "\nmore"}}},
	} {
		_, err := keyproxy.Start(cfg)
		var failure *event.RunError
		if !errors.As(err, &failure) || failure.Code != event.CodeInvalidSandbox || strings.Contains(failure.Message, key) {
			t.Errorf("%+v gave %v", cfg, err)
		}
	}
}

// BenchmarkStreamedCall reports what the proxy adds, at the median, to a call of 100 deltas.
func BenchmarkStreamedCall(b *testing.B) {
	r := newRig(b, keyproxy.Config{Key: key}, 0, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		for range 100 {
			fmt.Fprint(w, "event: content_block_delta\n"+`data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"word "}}`+"\n\n")
			w.(http.Flusher).Flush()
		}
		fmt.Fprint(w, messagesStream)
	})
	timed := func(base string) time.Duration {
		start := time.Now()
		response := send(b, http.MethodPost, base+"/v1/messages", "X-Api-Key", r.StandInKey())
		defer response.Body.Close()
		if _, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode != http.StatusOK {
			b.Fatal(response.Status, err)
		}
		return time.Since(start)
	}
	var direct, proxied []time.Duration
	for b.Loop() {
		direct, proxied = append(direct, timed(r.provider.URL)), append(proxied, timed(r.URL()))
	}
	slices.Sort(direct)
	slices.Sort(proxied)
	b.ReportMetric(expect.Milliseconds(proxied[b.N/2]-direct[b.N/2]), "added-ms-p50")
}
