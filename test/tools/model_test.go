package tools

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"runwire.dev/runwire/test/expect"
	"runwire.dev/runwire/test/scene"
)

func TestTheStreamSaysWhyAnAgentWaitsForItsModel(t *testing.T) {
	t.Parallel()
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "Slow down.", http.StatusTooManyRequests)
	}))
	defer provider.Close()
	s := scene.New(t, &runwire)
	s.Sandbox(func(spec *sandboxSpec) { spec.Harness.BaseURL = provider.URL })
	gate := s.Gate()
	run := s.Run("a", `echo "$OPENAI_BASE_URL $OPENAI_API_KEY end"; `+gate.Wait).Says(" end")

	// The test makes the call in the agent's place.
	proxy := strings.Fields(run.Text())
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, proxy[0]+"/responses", nil)
	s.Must(err)
	request.Header.Set("Authorization", "Bearer "+proxy[1])
	response, err := http.DefaultClient.Do(request)
	s.Must(err)
	s.Must(response.Body.Close())
	run.ReadUntil(func() bool { return strings.Contains(run.Progress(), "retrying: ") })
	expect.Contains(t, run.Progress(), "may try again: 429 Slow down.")
	gate.Open()
	run.Succeeds()
}
