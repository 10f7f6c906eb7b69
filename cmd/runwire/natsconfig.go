package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"runwire.dev/runwire/internal/natsauth"
	"runwire.dev/runwire/internal/natsserver"
)

func newNATSConfigCommand() *cobra.Command {
	var rootKeyFile, storeDir string
	cmd := &cobra.Command{
		Use:   "nats-config",
		Short: "Print the configuration for a NATS server of your own. It holds no secret",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			root, err := os.ReadFile(rootKeyFile)
			if err != nil {
				return fmt.Errorf("--root-key-file: %w", err)
			}
			authority, err := natsauth.New(string(root))
			if err != nil {
				return err
			}
			config, err := natsserver.Config(authority, storeDir)
			if err == nil {
				_, err = fmt.Fprint(cmd.OutOrStdout(), config)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&rootKeyFile, "root-key-file", "/etc/runwire/credentials/root-key", "the file with the secret that all keys are derived from")
	cmd.Flags().StringVar(&storeDir, "store-dir", "/data", "the server's folder for JetStream")
	return cmd
}
