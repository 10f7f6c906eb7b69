package bridge

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/test/expect"
)

func FuzzAServerSendsOnlyItsOwnEventsHoweverTheyArrive(f *testing.F) {
	f.Add("event: message\r\ndata: " + `{"method":"notifications/message","params":{"logger":"my-app:row",` + "\r\ndata:" + `"data":[7]}}` + "\r\n\r\n")
	f.Add(`data: {"method":"notifications/progress","params":{"progressToken":"c#1","progress":1e999,"_meta":{"event":"file.changed"}}}` + "\n\n: ping\n\n")
	f.Fuzz(func(t *testing.T, stream string) {
		read := func(body io.Reader) (events []string) {
			server := &transport{server: control.MCPServer{Name: "db"}, emit: func(e event.Event) {
				if event.IsReserved(e.(*event.Custom).Name) {
					t.Errorf("the server sent %+v", e)
				}
				events = append(events, string(expect.Must(event.Marshal(e))))
			}}
			passed := expect.Must(io.ReadAll(&tap{ReadCloser: io.NopCloser(body), take: server.notified}))
			expect.Same(t, "what the SDK reads", string(passed), stream)
			return events
		}
		expect.Same(t, "the events byte by byte", read(iotest.OneByteReader(strings.NewReader(stream))), read(strings.NewReader(stream)))
	})
}
