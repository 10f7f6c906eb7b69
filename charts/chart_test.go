package charts

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"runwire.dev/runwire/internal/runlog"
)

func TestTheChartsNATSIsTheOneThatTheCodeExpects(t *testing.T) {
	for path, want := range map[string]string{
		"runwire/templates/nats.yaml": fmt.Sprintf("sync_interval: %q", runlog.SyncInterval),
		"runwire/values.yaml":         "tag: " + server.VERSION + "\n",
	} {
		if content, err := os.ReadFile(path); err != nil || !strings.Contains(string(content), want) {
			t.Errorf("%s lacks %q (%v)", path, want, err)
		}
	}
}
