package sidecar

import (
	"encoding/json"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
)

// rehearse has encoding/json work out, while the pod waits, the types that a run's start needs.
// That is a millisecond which the first run would pay.
func rehearse() {
	for _, value := range []any{
		control.Command{}, turnRecord{}, event.RunStarted{}, event.NewCustom(event.SandboxStatus{}), event.TextMessageStart{}, event.TextMessageContent{},
	} {
		_, _ = json.Marshal(value)
	}
}
