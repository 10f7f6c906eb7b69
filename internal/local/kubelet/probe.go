package kubelet

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const probeInterval = 50 * time.Millisecond

// probeUntilUp gives a startup probe as long as a real kubelet would, but asks more often.
func (v *view) probeUntilUp(ctx context.Context, probe *corev1.Probe) bool {
	if probe == nil {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(probe.InitialDelaySeconds+probe.PeriodSeconds*probe.FailureThreshold)*time.Second)
	defer cancel()
	for !v.passes(ctx, probe) {
		select {
		case <-time.After(probeInterval):
		case <-ctx.Done():
			return false
		}
	}
	return true
}

func (v *view) passes(ctx context.Context, probe *corev1.Probe) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(probe.TimeoutSeconds)*time.Second)
	defer cancel()
	switch {
	case probe.Exec != nil:
		return v.command(ctx, probe.Exec.Command).Run() == nil
	case probe.TCPSocket != nil:
		return accepts(ctx, probe.TCPSocket.Host, probe.TCPSocket.Port.String())
	case probe.HTTPGet != nil:
		return answers(ctx, probe.HTTPGet)
	}
	return false
}

func accepts(ctx context.Context, host, port string) bool {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(cmp.Or(host, nodeIP), port))
	return err == nil && conn.Close() == nil
}

func answers(ctx context.Context, get *corev1.HTTPGetAction) bool {
	url := string(get.Scheme) + "://" + net.JoinHostPort(cmp.Or(get.Host, nodeIP), get.Port.String()) + "/" + strings.TrimPrefix(get.Path, "/")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return false
	}
	for _, header := range get.HTTPHeaders {
		request.Header.Add(header.Name, header.Value)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode < http.StatusBadRequest
}
