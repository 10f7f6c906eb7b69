package streamer_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"runwire.dev/runwire/streamer"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/test/expect"
)

var document = sync.OnceValue(func() *openapi3.T { return expect.Must(openapi3.NewLoader().LoadFromFile("openapi.yaml")) })

func TestOpenAPIListsTheRoutesAndTheirVerbs(t *testing.T) {
	if err := document().Validate(t.Context()); err != nil {
		t.Fatal(err)
	}
	documented := map[string]string{}
	for path, item := range document().Paths.Map() {
		for method, operation := range item.Operations() {
			documented[method+" "+path] = fmt.Sprint(operation.Extensions["x-verbs"])
		}
	}
	expect.Same(t, "operations", documented, streamer.Routes())
}

func TestOpenAPIHasEveryField(t *testing.T) {
	for _, body := range []any{
		httpapi.Page{}, httpapi.Transcript{}, httpapi.Message{}, httpapi.Change{}, httpapi.RunList{}, httpapi.Run{},
		httpapi.SandboxList{}, httpapi.Sandbox{}, httpapi.Pool{},
		httpapi.ThreadList{}, httpapi.Thread{}, httpapi.TokenRequest{}, httpapi.Token{},
	} {
		kind := reflect.TypeOf(body)
		var fields []string
		for field := range kind.Fields() {
			fields = append(fields, strings.Split(field.Tag.Get("json"), ",")[0])
		}
		slices.Sort(fields)
		expect.Same(t, kind.Name(), slices.Sorted(maps.Keys(document().Components.Schemas[kind.Name()].Value.Properties)), fields)
	}
}

// holdToOpenAPI checks a request's query, and its response's status, type and JSON. Every request
// that these tests make with ask goes through it.
func holdToOpenAPI(t *testing.T, response *http.Response) {
	t.Helper()
	mux := http.NewServeMux()
	for route := range streamer.Routes() {
		mux.Handle(strings.Replace(route, "{path}", "{path...}", 1), http.NotFoundHandler())
	}
	_, route := mux.Handler(response.Request)
	if route == "" {
		return
	}
	method, path, _ := strings.Cut(strings.Replace(route, "...", "", 1), " ")
	item := document().Paths.Value(path)
	operation := item.GetOperation(method)
	for name := range response.Request.URL.Query() {
		if name != "access_token" && slices.Concat(item.Parameters, operation.Parameters).GetByInAndName("query", name) == nil {
			t.Errorf("openapi.yaml has no parameter %s for %s", name, route)
		}
	}
	documented := cmp.Or(operation.Responses.Status(response.StatusCode), operation.Responses.Default()).Value
	mediaType := response.Header.Get("Content-Type")
	media := documented.Content.Get(mediaType)
	if media == nil && (mediaType != "" || len(documented.Content) > 0) {
		t.Fatalf("openapi.yaml has no %d of type %q for %s", response.StatusCode, mediaType, route)
	}
	if mediaType == "application/json" || mediaType == httpapi.MediaProblem {
		body := expect.Must(io.ReadAll(response.Body))
		response.Body = io.NopCloser(bytes.NewReader(body))
		var value any
		expect.NoError(t, json.Unmarshal(body, &value))
		if err := media.Schema.Value.VisitJSON(value); err != nil {
			t.Errorf("%s: %v", route, err)
		}
	}
}
