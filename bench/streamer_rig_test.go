//go:build bench

package bench

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/controlplane/controlplanetest"
	"runwire.dev/runwire/internal/local/localtest"
	"runwire.dev/runwire/streamer/streamertest"
	"runwire.dev/runwire/test/expect"
)

// streamerRig is `runwire streamer`, with NATS and an API server but no controller and no pods.
type streamerRig struct {
	*streamertest.Env
	b   *testing.B
	pid int
}

func startStreamerRig(b *testing.B) *streamerRig {
	config, dir := controlplanetest.Start(b), b.TempDir()
	s := &streamerRig{Env: streamertest.Start(b, config), b: b}
	s.Stop()
	kubeconfig, rootKey := filepath.Join(dir, "kubeconfig"), filepath.Join(dir, "root-key")
	expect.NoError(s.b, errors.Join(localtest.Build(dir, "runwire"), os.WriteFile(rootKey, []byte(s.NATS.Root), 0o600), clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:  map[string]*clientcmdapi.Cluster{"c": {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"c": {ClientCertificateData: config.CertData, ClientKeyData: config.KeyData, Token: config.BearerToken}},
		Contexts:  map[string]*clientcmdapi.Context{"c": {Cluster: "c", AuthInfo: "c"}}, CurrentContext: "c",
	}, kubeconfig)))
	cmd := exec.CommandContext(b.Context(), filepath.Join(dir, "runwire"), "streamer", "--listen", s.address(),
		"--nats-url", s.NATS.URL, "--root-key-file", rootKey, "--database", filepath.Join(dir, "transcripts.db"))
	cmd.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig)
	expect.NoError(s.b, cmd.Start())
	b.Cleanup(func() { _ = cmd.Wait() })
	s.pid = cmd.Process.Pid
	expect.Eventually(b, "the streamer", func() bool {
		response, err := http.Get(s.URL + "/readyz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	b.ReportMetric(0, "ns/op")
	return s
}

func (s *streamerRig) address() string { return strings.TrimPrefix(s.URL, "http://") }

// memory is the streamer's resident size in bytes.
func (s *streamerRig) memory() float64 {
	output, err := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(s.pid)).Output()
	kibibytes, parseErr := strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
	if err := errors.Join(err, parseErr); err != nil {
		s.b.Error("measure memory with ps:", err)
	}
	return kibibytes * 1024
}

func (s *streamerRig) peakMemory(work func()) (peak float64) {
	done := make(chan struct{})
	var sampler sync.WaitGroup
	sampler.Go(func() {
		for ticks := time.Tick(time.Second); ; {
			select {
			case <-ticks:
				peak = max(peak, s.memory())
			case <-done:
				peak = max(peak, s.memory())
				return
			}
		}
	})
	defer sampler.Wait()
	defer close(done)
	work()
	return
}

// publish writes deltas at a steady rate. Each starts with the time that it was sent.
func (s *streamerRig) publish(run *streamertest.Run, events, perSecond, padding int) {
	interval := time.Second / time.Duration(perSecond)
	tail, err := s.NATS.Tail(s.b.Context(), run.Run)
	next := time.Now().Add(rand.N(interval))
	for i := 0; i < events && err == nil; i, next = i+1, next.Add(interval) {
		time.Sleep(time.Until(next))
		delta := fmt.Sprintf("@%d@%s", time.Now().UnixNano(), strings.Repeat("x", padding))
		tail, err = s.NATS.Append(s.b.Context(), run.Run, tail, &event.TextMessageContent{MessageID: "m", Delta: delta})
	}
	if err != nil {
		s.b.Error(err)
	}
}

// open sends a GET on a connection of its own, which costs this process far less than http.Client's.
func (s *streamerRig) open(path string) io.ReadCloser {
	conn, err := net.Dial("tcp", s.address())
	expect.NoError(s.b, err)
	s.b.Cleanup(func() { conn.Close() })
	_, err = fmt.Fprintf(conn, "GET /v1/namespaces/%s%s HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer %s\r\n\r\n", s.Namespace, path, s.Token)
	expect.NoError(s.b, err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // that would read it to its end
	expect.NoError(s.b, err)
	if response.StatusCode != http.StatusOK {
		s.b.Fatal(path, response.Status)
	}
	return struct {
		io.Reader
		io.Closer
	}{response.Body, conn}
}

// sseCrowd is many clients of one run.
type sseCrowd struct {
	b       *testing.B
	readers []*sseReader
	reading sync.WaitGroup
}

type sseReader struct {
	body   io.ReadCloser
	count  int
	delays []time.Duration
	err    error
}

func (s *streamerRig) watch(run string, clients int) *sseCrowd {
	crowd := &sseCrowd{b: s.b}
	bufferBytes := 64 << 10
	if clients > 100 {
		bufferBytes = 4 << 10
	}
	for range clients {
		reader := &sseReader{body: s.open("/runs/" + run + "/events")}
		crowd.readers = append(crowd.readers, reader)
		crowd.reading.Go(func() { reader.err = reader.read(bufio.NewReaderSize(reader.body, bufferBytes)) })
	}
	return crowd
}

func (r *sseReader) read(lines *bufio.Reader) error {
	for {
		line, err := lines.ReadSlice('\n')
		if err != nil {
			return err
		}
		if id, ok := bytes.CutPrefix(line[:len(line)-1], []byte("id: ")); ok {
			r.count++
			if number, _ := strconv.Atoi(string(id)); number != r.count {
				return fmt.Errorf("event %d came in place %d", number, r.count)
			}
		} else if _, rest, ok := bytes.Cut(line, []byte("@")); ok {
			stamp, _, _ := bytes.Cut(rest, []byte("@"))
			sent, _ := strconv.ParseInt(string(stamp), 10, 64)
			r.delays = append(r.delays, time.Since(time.Unix(0, sent)))
		}
	}
}

func (c *sseCrowd) leave() {
	for _, reader := range c.readers {
		reader.body.Close()
	}
	c.reading.Wait()
}

// awaitEnd fails unless each client got every event, in order.
func (c *sseCrowd) awaitEnd(events int) {
	c.reading.Wait()
	for _, reader := range c.readers {
		if !errors.Is(reader.err, io.EOF) || reader.count != events {
			c.b.Fatalf("a client got %d of %d events: %v", reader.count, events, reader.err)
		}
	}
}

func (c *sseCrowd) reportDelay(prefix string) {
	var delays []time.Duration
	for _, reader := range c.readers {
		delays = append(delays, reader.delays...)
	}
	slices.Sort(delays)
	for _, percentile := range []int{50, 99} {
		c.b.ReportMetric(delays[len(delays)*percentile/100].Seconds()*1e3, fmt.Sprintf("%sp%d-ms", prefix, percentile))
	}
}
