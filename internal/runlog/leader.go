package runlog

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// latest is like lastMessage, but never stale. In a cluster any replica may answer a direct get,
// so it asks the stream's leader, which a pod has no right to.
func (l *Log) latest(ctx context.Context, stream, subject string) (*nats.Msg, error) {
	if l.nc.ConnectedClusterName() == "" {
		return l.lastMessage(ctx, stream, subject)
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, _ := json.Marshal(map[string]string{"last_by_subj": subject})
	reply, err := l.nc.RequestWithContext(ctx, "$JS.API.STREAM.MSG.GET."+stream, request)
	if err != nil {
		return nil, l.explain(err)
	}
	var answer struct {
		Error   *jetstream.APIError
		Message struct {
			Seq        uint64
			Hdrs, Data []byte
			Time       time.Time
		}
	}
	switch err := json.Unmarshal(reply.Data, &answer); {
	case err != nil:
		return nil, err
	case answer.Error == nil:
	case answer.Error.ErrorCode == jetstream.JSErrCodeMessageNotFound:
		return nil, nil
	case answer.Error.ErrorCode == jetstream.JSErrCodeStreamNotFound:
		return nil, ErrNoStream
	default:
		return nil, answer.Error
	}
	stored := answer.Message
	msg := &nats.Msg{Header: nats.Header{}, Data: stored.Data}
	if len(stored.Hdrs) > 0 {
		if msg.Header, err = nats.DecodeHeadersMsg(stored.Hdrs); err != nil {
			return nil, err
		}
	}
	msg.Header.Set(jetstream.SequenceHeader, strconv.FormatUint(stored.Seq, 10))
	msg.Header.Set(jetstream.TimeStampHeaer, stored.Time.Format(time.RFC3339Nano))
	return msg, nil
}
