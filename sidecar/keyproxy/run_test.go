package keyproxy

import (
	"testing"
	"time"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/test/expect"
)

func TestOnlyALongOutageFailsTheRun(t *testing.T) {
	var failures []*event.RunError
	r := newRun(0, func(err *event.RunError) { failures = append(failures, err) }, func(event.Value) {})
	defer r.end()
	outage := func(calls int, apart time.Duration) {
		r.accepted()
		for i := range calls {
			r.setback("500 Broken", time.Time{}.Add(time.Duration(i)*apart))
		}
	}
	outage(100, time.Second)
	outage(maxSetbacks-1, time.Hour)
	outage(maxSetbacks-1, time.Hour)
	expect.Same(t, "failures after quick tries, and after few", len(failures), 0)
	outage(30, 30*time.Second)
	expect.Same(t, "failures", failures, []*event.RunError{
		{Code: event.CodeModelError, Message: "every model call has failed for 10 minutes; try again later. The last: 500 Broken"},
	})
}
