package metrics

import (
	"context"

	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// Serve answers /metrics until ctx ends, for a process that has no manager to do so.
func Serve(ctx context.Context, address string) error {
	server, err := metricsserver.NewServer(metricsserver.Options{BindAddress: address}, nil, nil)
	if server == nil {
		return err
	}
	return server.Start(ctx)
}
