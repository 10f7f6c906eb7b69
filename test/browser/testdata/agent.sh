# An ag-ui agent that does an ordinary piece of work, with real edits, for a look at the page.
n=0
emit() { printf '{"type":"%s",%s}\n' "$1" "$2"; }
say() { n=$((n + 1)); emit TEXT_MESSAGE_CHUNK "\"messageId\":\"m$n\",\"delta\":\"$1\""; }
call() {
  n=$((n + 1))
  emit TOOL_CALL_START "\"toolCallId\":\"c$n\",\"toolCallName\":\"$1\""
  emit TOOL_CALL_ARGS "\"toolCallId\":\"c$n\",\"delta\":\"{\\\"$2\\\":\\\"$3\\\"}\""
  emit TOOL_CALL_END "\"toolCallId\":\"c$n\""
}
result() { emit TOOL_CALL_RESULT "\"toolCallId\":\"c$n\",\"content\":\"$1\""; }

emit REASONING_MESSAGE_CHUNK '"messageId":"r","delta":"Only 429 and 5xx are worth another try, and the wait must end with the context."'
say 'I will look at how the client sends a request first.'
call Read file_path /workspace/client/client.go
result 'package client'
say '`Get` gives up at the first error. I will move the retries into a helper of their own.'
call Write file_path /workspace/client/retry.go
cat >client/retry.go <<'END'
package client

import (
	"context"
	"time"
)

// retry calls try until it works, waiting twice as long each time.
func retry(ctx context.Context, try func() error) (err error) {
	for attempt := range 5 {
		if err = try(); !temporary(err) {
			return err
		}
		if err := sleep(ctx, time.Second<<attempt); err != nil {
			return err
		}
	}
	return err
}
END
result 'Written.'
call Edit file_path /workspace/client/client.go
edited=$(sed 's/once\./up to five times./; s/return c.send(ctx, "GET", path)/return retry(ctx, func() error { return c.send(ctx, "GET", path) })/' client/client.go)
printf '%s\n' "$edited" >client/client.go
result 'Edited.'
call Bash command 'go test ./client/...'
result 'ok'
say '## Requests are now retried\n\n- `Get` tries **five times**, and doubles its wait each time.\n- A cancelled context ends the wait at once.\n\n| Answer | What happens |\n| --- | --- |\n| 429, 5xx | Tried again |\n| Any other | Returned to the caller |'
