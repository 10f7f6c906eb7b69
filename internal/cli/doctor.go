package cli

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"runwire.dev/runwire/internal/connect"
)

type finding struct {
	Subject string  `json:"subject"`
	Verdict verdict `json:"verdict"`
	Detail  string  `json:"detail"`
}

type verdict string

const (
	passed  verdict = "passed"
	failed  verdict = "failed"
	skipped verdict = "skipped"
)

// doctor gathers findings. It changes nothing.
type doctor struct{ findings []finding }

func (d *doctor) add(subject string, v verdict, format string, args ...any) {
	d.findings = append(d.findings, finding{subject, v, strings.TrimSuffix(fmt.Sprintf(format, args...), connect.TryDoctor)})
}

// check records err, or else what was found to be right, and reports whether it was.
func (d *doctor) check(subject string, err error, right string) bool {
	if err != nil {
		d.add(subject, failed, "%v", err)
	} else {
		d.add(subject, passed, "%s", right)
	}
	return err == nil
}

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say what is wrong with an install, and with the namespace's Sandboxes and waiting runs",
		Args:  takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			d := &doctor{}
			if target, err := a.Resolve(); err != nil {
				d.add("Kubeconfig", failed, "%v", err)
			} else {
				d.examine(cmd.Context(), target)
			}
			if !a.json {
				d.print(cmd)
			} else if err := printJSON(cmd, d.findings); err != nil {
				return err
			}
			if slices.ContainsFunc(d.findings, func(f finding) bool { return f.Verdict == failed }) {
				return exitError
			}
			return nil
		},
	}
	a.addOutputFlag(cmd)
	return cmd
}

func (d *doctor) print(cmd *cobra.Command) {
	out := printer(cmd)
	for _, f := range d.findings {
		if f.Verdict == skipped {
			out.Note(f.Subject + ": not checked; " + f.Detail)
		} else {
			out.Check(f.Verdict == passed, f.Subject+": "+f.Detail)
		}
	}
}

func (d *doctor) examine(ctx context.Context, target *connect.Target) {
	var cluster *cluster
	if target.Kubernetes == nil {
		d.add("Kubernetes", skipped, "--server names only the streamer")
	} else if cluster = d.reachCluster(ctx, target.Kubernetes); cluster == nil {
		return
	}
	connection, err := target.Connect(ctx)
	if err != nil {
		d.add("Streamer", failed, "%v", err)
	} else {
		if connection.SystemNamespace != "" {
			cluster.examinePods(ctx, connection.SystemNamespace)
		}
		if d.check("Streamer", checkReady(ctx, connection), "it is ready, and connected to NATS") &&
			d.check("Sign-in", checkIdentity(ctx, connection), "you may read runs in namespace "+target.Namespace) && cluster == nil {
			d.countSandboxes(ctx, connection)
		}
	}
	if cluster != nil && cluster.examineNamespace(ctx, target.Namespace) {
		cluster.examineSandboxes(ctx, target.Namespace)
		cluster.examineRuns(ctx, target.Namespace)
	}
}

// countSandboxes is all that the streamer alone can say of a namespace.
func (d *doctor) countSandboxes(ctx context.Context, connection *connect.Connection) {
	ctx, cancel := context.WithTimeout(ctx, connect.RequestTimeout)
	defer cancel()
	switch list, err := connection.Client().Sandboxes(ctx); {
	case err != nil:
		d.add("Sandboxes", skipped, "%v", err)
	case len(list.Sandboxes) == 0:
		d.add("Sandboxes", skipped, "namespace %s has none, or does not exist", connection.Namespace)
	default:
		d.add("Sandboxes", passed, "namespace %s has %d", connection.Namespace, len(list.Sandboxes))
	}
}

func checkReady(ctx context.Context, connection *connect.Connection) error {
	ctx, cancel := context.WithTimeout(ctx, connect.RequestTimeout)
	defer cancel()
	return connection.Client().Ready(ctx)
}

// checkIdentity asks for a run that does not exist. A "not found" has been through the checks of
// the caller, and through the transcript database.
func checkIdentity(ctx context.Context, connection *connect.Connection) error {
	ctx, cancel := context.WithTimeout(ctx, connect.RequestTimeout)
	defer cancel()
	run := connection.Client().Run("doctor")
	run.UID = "none"
	_, err := run.Patch(ctx)
	if statusOf(err) == http.StatusNotFound {
		return nil
	}
	return err
}
