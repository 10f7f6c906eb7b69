package main

import (
	"log/slog"
	"os"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"runwire.dev/runwire/controllers"
	"runwire.dev/runwire/internal/credentials"
)

func newControllerCommand() *cobra.Command {
	var (
		nats     natsFlags
		outbound outboundFlags
		options  controllers.Options
	)
	cmd := &cobra.Command{
		Use:   "controller",
		Short: "Give each AgentRun a pod, and keep each Sandbox's pool warm",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			logTo(slog.NewJSONHandler(os.Stderr, nil))
			cluster, err := config.GetConfig()
			if err != nil {
				return err
			}
			if options.Pods.Outbound, err = outbound.read(); err != nil {
				return err
			}
			api, err := kubernetes.NewForConfig(cluster)
			if err != nil {
				return err
			}
			if options.Authority, err = credentials.Ensure(cmd.Context(), api.CoreV1().Secrets(options.LeaderElectionNamespace)); err != nil {
				return err
			}
			if options.Log, err = options.Authority.Connect(nats.url, "controller"); err != nil {
				return err
			}
			defer options.Log.Close()
			options.Storage, options.Pods.NATSURL = nats.storage, nats.url
			return controllers.Run(cmd.Context(), cluster, options)
		},
	}
	flags := cmd.Flags()
	nats.add(flags)
	outbound.add(flags)
	flags.StringVar(&options.Namespace, "watch-namespace", "", "the only namespace to serve (default all)")
	flags.StringVar(&options.LeaderElectionNamespace, "namespace", "", "the namespace of the leader's Lease and of the Secret "+credentials.SecretName)
	flags.StringVar(&options.Pods.Image, "image", "", "runwire's image, for the sidecar")
	flags.StringVar((*string)(&options.Pods.PullPolicy), "image-pull-policy", string(corev1.PullIfNotPresent), "when to pull that image")
	flags.Var(jsonFlag{&options.Pods.PullSecrets}, "image-pull-secrets", "imagePullSecrets that every pod gets")
	flags.Var(jsonFlag{&options.Pods.ProxyEgress}, "proxy-egress", "the NetworkPolicy egress rule that lets pods reach the proxy")
	flags.Var(jsonFlag{&options.Pods.SidecarResources}, "sidecar-resources", "the sidecar's requests and limits")
	flags.Var(jsonFlag{&options.Pods.NATSEgress}, "nats-egress", "the NetworkPolicy egress rule that lets pods reach NATS")
	flags.StringVar(&options.ProbeAddress, "probe-address", ":8081", "where to serve /healthz and /readyz")
	flags.StringVar(&options.MetricsAddress, "metrics-address", ":8080", "where to serve /metrics")
	// An empty egress rule would let pods reach everything.
	for _, name := range []string{"namespace", "image", "nats-egress"} {
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
	return cmd
}
