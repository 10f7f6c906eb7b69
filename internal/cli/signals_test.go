package cli

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	"github.com/spf13/cobra"

	"runwire.dev/runwire/client"
)

func TestASecondSignalWaitsForTheCancel(t *testing.T) {
	for want, answers := range map[string]bool{"Asked run a to stop": true, "run a goes on": false} {
		ctx, stop := signal.NotifyContext(t.Context(), StopSignals...)
		context.AfterFunc(ctx, stop)
		signals, release := holdSignals(ctx)
		streamer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			isCancel := strings.HasSuffix(r.URL.Path, "/cancel")
			if err := syscall.Kill(os.Getpid(), syscall.SIGTERM); err != nil { // one as it reads, one as it cancels
				t.Error(err)
			}
			if isCancel && answers {
				<-signals.second
				w.WriteHeader(http.StatusAccepted)
				return
			}
			<-r.Context().Done()
		}))
		var output strings.Builder
		cmd, api := &cobra.Command{}, &client.Client{URL: streamer.URL, Namespace: "default"}
		cmd.SetContext(ctx)
		cmd.SetOut(&output)
		Report(&output, (&watch{app: &app{}, cmd: cmd, api: api, run: api.Run("a"), follow: true, owned: true, signals: signals}).show())
		if !strings.Contains(output.String(), want) {
			t.Errorf("%q is missing from %q", want, output.String())
		}
		streamer.Close()
		release()
	}
}
