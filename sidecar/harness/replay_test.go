package harness_test

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// TestMain lets the test binary stand in for a CLI: replay RECORDING FAULT [the CLI's arguments].
func TestMain(m *testing.M) {
	if len(os.Args) > 3 && os.Args[1] == "replay" {
		replay(os.Args[2], os.Args[3])
		return
	}
	m.Run()
}

// The ways in which a replay can depart from its recording. A number repeats the first delta.
const (
	faithful = "faithful"
	noisy    = "noisy"    // log lines and unknown events come between the real ones
	huge     = "huge"     // a tool's result is 100 MB long
	hangs    = "hangs"    // it does not exit after its turn
	deaf     = "deaf"     // it goes silent at its first text, and heeds nothing
	orphans  = "orphans"  // it leaves a child that holds its output
	crashes  = "crashes"  // it exits at its first text
	lingers  = "lingers"  // it writes a file between its result and its exit
	lastFile = "last.txt" // that file
)

// link is how a replayed CLI talks: over its standard streams, or as an HTTP server.
type link interface {
	say(line string)
	// hear returns the kind of the client's next message, or false if the client is done.
	hear() (string, bool)
}

func kindOf(msg gjson.Result) string {
	return cmp.Or(msg.Get("post").Str, msg.Get("method").Str, msg.Get("type").Str+msg.Get("request.subtype").Str)
}

func replay(file, fault string) {
	terminated := make(chan os.Signal, 1)
	signal.Notify(terminated, syscall.SIGTERM)
	data, err := os.ReadFile(file)
	check(err)
	var l link = &streams{bufio.NewReader(os.Stdin)}
	if slices.Contains(os.Args, "serve") {
		l = serve(terminated)
	}
	if fault == orphans {
		child := exec.Command("sleep", "600")
		child.Stdout, child.Stderr, child.SysProcAttr = os.Stdout, os.Stderr, &syscall.SysProcAttr{Setsid: true}
		check(child.Start())
	}
	if play(l, strings.Split(string(data), "\n"), fault) {
		if kind, more := l.hear(); more {
			check(fmt.Errorf("got %q after the end of the recording", kind))
		}
	}
	switch fault {
	case hangs:
		time.Sleep(time.Hour)
	case lingers:
		time.Sleep(100 * time.Millisecond)
		check(os.WriteFile(lastFile, nil, 0o600))
	}
}

// play reports whether the client stayed until the end of the recording.
func play(l link, recording []string, fault string) bool {
	const toolOutput = `first\nsecond`
	lastOutput := -1
	for i, line := range recording {
		if strings.Contains(line, toolOutput) && strings.Contains(line, `"from":"cli"`) {
			lastOutput = i
		}
	}
	for i, line := range recording {
		msg := gjson.Get(line, "msg")
		switch from := gjson.Get(line, "from").Str; {
		case from == "client" && kindOf(msg) != "thread/backgroundTerminals/clean": // the sidecar's sweep does that
			kind, more := l.hear()
			if !more {
				return false
			}
			if kind != kindOf(msg) {
				check(fmt.Errorf("got %q, but the recording has %q", kind, kindOf(msg)))
			}
		case from != "cli" || !msg.IsObject():
		case fault == huge && i == lastOutput:
			filler := strings.Repeat("é", 50_000_000/strings.Count(msg.Raw, toolOutput))
			l.say(strings.ReplaceAll(msg.Raw, toolOutput, toolOutput+filler))
		default:
			l.say(msg.Raw)
			depart(l, msg.Raw, fault)
		}
	}
	return true
}

func depart(l link, line, fault string) {
	if fault == noisy {
		for _, noise := range []string{
			"npm warn deprecated", "", "{not json", "[1]", `{"level":"info","id":3}`, `{"type":"new","method":"new/thing","params":7}`,
			`{"type":"stream_event","event":{"type":"new"}}`, `{"type":"user","message":7}`,
		} {
			l.say(noise)
		}
	}
	if !strings.Contains(line, `:"Let me "`) {
		return
	}
	switch fault {
	case crashes:
		fmt.Fprintln(os.Stderr, strings.Repeat("early noise\n", 100_000)+"\x1b[31mout of cheese\x1b[0m")
		os.Exit(7)
	case deaf:
		time.Sleep(time.Hour)
	}
	repeats, _ := strconv.Atoi(fault)
	for ; repeats > 0; repeats -= 100 {
		l.say(strings.Repeat(line+"\n", min(repeats, 100)))
	}
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "replay:", err)
		os.Exit(99)
	}
}

type streams struct{ input *bufio.Reader }

func (s *streams) say(line string) { fmt.Println(line) }

func (s *streams) hear() (string, bool) {
	line, err := s.input.ReadString('\n')
	return kindOf(gjson.Parse(line)), err == nil
}

// httpLink plays OpenCode's server. Its recordings hold answers to posts among the events.
type httpLink struct {
	posts      chan string
	answers    chan gjson.Result
	answered   chan struct{}
	subscribed chan http.ResponseWriter
	events     http.ResponseWriter
	early      []string // events from before the client subscribed
	terminated chan os.Signal
}

func serve(terminated chan os.Signal) *httpLink {
	l := &httpLink{
		posts: make(chan string), answers: make(chan gjson.Result), answered: make(chan struct{}),
		subscribed: make(chan http.ResponseWriter), terminated: terminated,
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	go func() { check(http.Serve(listener, l)) }()
	fmt.Printf("opencode server listening on http://%s\n", listener.Addr())
	return l
}

func (l *httpLink) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch _, password, _ := r.BasicAuth(); {
	case password == "" || password != os.Getenv("OPENCODE_SERVER_PASSWORD"):
		w.WriteHeader(http.StatusUnauthorized)
	case r.URL.Path == "/event":
		l.subscribed <- w
		select {}
	case r.URL.Path == "/session/"+missingSession:
		w.WriteHeader(http.StatusNotFound)
	case r.Method == http.MethodPost:
		l.posts <- r.URL.Path
		answer := <-l.answers
		body := answer.Get("body").Raw
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		w.WriteHeader(int(answer.Get("status").Int()))
		_, _ = io.WriteString(w, body)
		w.(http.Flusher).Flush()
		l.answered <- struct{}{}
	}
}

func (l *httpLink) say(line string) {
	switch {
	case strings.HasPrefix(line, `{"status":`):
		l.answers <- gjson.Parse(line)
		<-l.answered // or a crash that follows could overtake the answer
	case l.events == nil:
		l.early = append(l.early, line)
	default:
		_, _ = io.WriteString(l.events, "data: "+strings.ReplaceAll(line, "\n", "\n\ndata: ")+"\n\n")
		l.events.(http.Flusher).Flush()
	}
}

func (l *httpLink) hear() (string, bool) {
	for {
		select {
		case l.events = <-l.subscribed:
			l.say(strings.Join(append([]string{`{"type":"server.connected"}`}, l.early...), "\n"))
		case path := <-l.posts:
			return path, true
		case <-l.terminated:
			return "", false
		}
	}
}
