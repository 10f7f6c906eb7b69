package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"runwire.dev/runwire/internal/natsauth"
	"runwire.dev/runwire/streamer"
)

// databaseVariable keeps a database's password off the command line.
const databaseVariable = "RUNWIRE_DATABASE"

func newStreamerCommand() *cobra.Command {
	var (
		opts                streamer.Options
		nats                natsFlags
		listen, rootKeyFile string
	)
	cmd := &cobra.Command{
		Use:   "streamer",
		Short: "Serve events, patches, chat and transcripts over HTTP",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			logTo(slog.NewJSONHandler(os.Stderr, nil))
			if opts.Database = cmp.Or(opts.Database, os.Getenv(databaseVariable)); opts.Database == "" {
				return errors.New("set --database or " + databaseVariable + " to a postgres:// URL, or to the path of a SQLite file")
			}
			root, err := os.ReadFile(rootKeyFile)
			if err != nil {
				return fmt.Errorf("--root-key-file: %w", err)
			}
			if opts.Authority, err = natsauth.New(string(root)); err != nil {
				return err
			}
			if opts.Kubernetes, err = config.GetConfig(); err != nil {
				return err
			}
			if opts.Log, err = opts.Authority.Connect(nats.url, "streamer"); err != nil {
				return err
			}
			defer opts.Log.Close()
			l, err := net.Listen("tcp", listen)
			if err != nil {
				return err
			}
			opts.Storage = nats.storage
			slog.Info("The streamer is listening", "address", l.Addr().String())
			return streamer.Serve(cmd.Context(), l, opts)
		},
	}
	flags := cmd.Flags()
	nats.add(flags)
	flags.StringVar(&listen, "listen", ":8080", "the address to serve on")
	flags.StringVar(&opts.MetricsAddress, "metrics-address", "", "where to serve /metrics")
	flags.StringVar(&opts.Namespace, "watch-namespace", "", "the only namespace to serve (default all)")
	flags.StringVar(&rootKeyFile, "root-key-file", "", "the file with the secret that all keys are derived from")
	flags.StringVar(&opts.Database, "database", "", "a postgres:// URL, or the path of a SQLite file (default $"+databaseVariable+")")
	flags.StringVar(&opts.PublicNATSURL, "public-nats-url", "", "the address of NATS that apps get with their credentials")
	flags.StringSliceVar(&opts.AllowedOrigins, "allowed-origin", nil, "an origin that may call from a browser, such as https://app.example.com; repeatable")
	flags.DurationVar(&opts.LogRetention, "log-retention", streamer.DefaultLogRetention, "how long a stored run keeps its log")
	flags.StringVar(&opts.TLSCertFile, "tls-cert-file", "", "a certificate, to serve HTTPS")
	flags.StringVar(&opts.TLSKeyFile, "tls-key-file", "", "the certificate's key")
	_ = cmd.MarkFlagRequired("root-key-file")
	return cmd
}
