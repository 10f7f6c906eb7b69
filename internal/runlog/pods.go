package runlog

import (
	"strings"

	"github.com/nats-io/nats.go"
)

// Commands and reports are not stored, and may be lost. Each carries a whole state, and the
// controller repeats a command until it sees the effect.

// MaxCommandBytes is the size up to which a command always fits in a message.
const MaxCommandBytes = 512 << 10

// SendCommand sends a command to a pod.
func (l *Log) SendCommand(pod Pod, data []byte) error {
	return l.explain(l.nc.Publish(pod.commandSubject(), data))
}

// OnCommand calls handle for each command to pod, one at a time.
func (l *Log) OnCommand(pod Pod, handle func(data []byte)) error {
	_, err := l.nc.Subscribe(pod.commandSubject(), func(msg *nats.Msg) { handle(msg.Data) })
	return err
}

// SendReport sends a pod's report to the controller.
func (l *Log) SendReport(pod Pod, data []byte) error {
	return l.explain(l.nc.Publish(pod.reportSubject(), data))
}

// OnReport calls handle for each report of any pod, one at a time, until stop is called.
// Only the pod that is named can have sent it.
func (l *Log) OnReport(handle func(pod Pod, data []byte)) (stop func() error, err error) {
	sub, err := l.nc.Subscribe(Pod{"*", "*"}.reportSubject(), func(msg *nats.Msg) {
		tokens := strings.Split(strings.TrimPrefix(msg.Subject, podRoot), ".")
		handle(Pod{tokens[0], tokens[1]}, msg.Data)
	})
	return sub.Unsubscribe, err
}
