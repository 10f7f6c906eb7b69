package main

import (
	"github.com/spf13/pflag"
	"sigs.k8s.io/yaml"

	"runwire.dev/runwire/internal/runlog"
)

// natsFlags are those that the controller and the streamer must agree on.
type natsFlags struct {
	url     string
	storage runlog.Storage
}

func (n *natsFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&n.url, "nats-url", "nats://runwire-nats:4222", "the address of NATS")
	flags.Int64Var(&n.storage.LogBytes, "log-bytes", 2<<30, "the most that one namespace's run logs may take")
	flags.Int64Var(&n.storage.ThreadBytes, "thread-bytes", 4<<30, "the most that one namespace's checkpoints may take")
	flags.IntVar(&n.storage.Replicas, "stream-replicas", 1, "how many NATS servers hold each stream")
}

// jsonFlag decodes a flag's value into what target points to.
type jsonFlag struct{ target any }

func (f jsonFlag) Set(value string) error { return yaml.UnmarshalStrict([]byte(value), f.target) }
func (jsonFlag) String() string           { return "" }
func (jsonFlag) Type() string             { return "json" }
