package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"runwire.dev/runwire/streamer/httpapi"
)

const defaultRetryFor = 2 * time.Minute

// persist repeats a request while the streamer is away or asks for patience.
func (c *Client) persist(ctx context.Context, call call) (*http.Response, error) {
	pauses := &backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: 2 * time.Second}
	return backoff.Retry(ctx, func() (*http.Response, error) {
		response, err := c.do(ctx, call)
		if isFinal(err) {
			err = backoff.Permanent(err)
		}
		return response, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(cmp.Or(c.RetryFor, defaultRetryFor)))
}

func isFinal(err error) bool {
	if problem, ok := errors.AsType[*httpapi.Problem](err); ok {
		return !slices.Contains([]int{
			http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
		}, problem.Status)
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted || errors.Is(err, http.ErrSchemeMismatch)
}
