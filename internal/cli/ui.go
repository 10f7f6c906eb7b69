package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

func (a *app) uiCommand() *cobra.Command {
	var (
		port      uint16
		noBrowser bool
	)
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Open the web page, signed in as you",
		Args:  takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			connection, err := a.connect(cmd.Context())
			if err != nil {
				return err
			}
			if err := checkIdentity(cmd.Context(), connection); err != nil {
				return err
			}
			page, err := ServePage(cmd.Context(), connection, port)
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "The web page is at this link, until you press Ctrl-C:\n\n  %s\n\n", page.Link)
			if !noBrowser {
				page.Open(cmd)
			}
			<-cmd.Context().Done()
			return nil
		},
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "the port on 127.0.0.1 (default: a free one)")
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the link")
	return cmd
}
