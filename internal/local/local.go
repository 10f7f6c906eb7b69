// Package local runs all of runwire on one machine: a real control plane, NATS, the controller,
// the streamer, and each pod's containers as processes.
package local

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/controllers"
	"runwire.dev/runwire/controllers/podspec"
	"runwire.dev/runwire/internal/controlplane"
	"runwire.dev/runwire/internal/local/collector"
	"runwire.dev/runwire/internal/local/kubelet"
	"runwire.dev/runwire/internal/natsauth"
	"runwire.dev/runwire/internal/natsserver"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/streamer"
)

// Namespace holds the demo's Sandbox.
const Namespace = "default"

// Options configure an [Instance].
type Options struct {
	// Dir keeps the data and the keys from one start to the next.
	Dir string
	// Listen is the HTTP API's address. Port 0 picks a free port.
	Listen string
	// PodProgram is the path of runwire-pod.
	PodProgram string
	// HostAgents lets any Sandbox run, with the rights of this process.
	HostAgents bool
	// AllowedOrigins are those of the pages that may call the API.
	AllowedOrigins []string
}

// Instance is a running runwire.
type Instance struct {
	Access
	// Dir is the absolute form of [Options.Dir].
	Dir string
	// Config and Client are an administrator's.
	Config    *rest.Config
	Client    client.WithWatch
	Authority *natsauth.Authority
	Kubelet   *kubelet.Kubelet

	options        Options
	stops          []func() error
	stopController func() error
	failed         chan error
}

// Start returns once runs can be created and read, and dev.json is written.
func Start(ctx context.Context, options Options) (*Instance, error) {
	i := &Instance{options: options, failed: make(chan error, 1)}
	var listener net.Listener
	listen := func(context.Context) (err error) {
		if listener, err = net.Listen("tcp", options.Listen); err != nil {
			return fmt.Errorf("%w; choose another address with --listen", err)
		}
		i.URL = "http://" + listener.Addr().String()
		i.onStop(func() error { _ = listener.Close(); return nil }) // the streamer closes it too
		return nil
	}
	for _, step := range []func(context.Context) error{
		i.lockDir, listen, i.startNATS, i.startControlPlane, i.startNode, i.installDemo, i.grantAccess,
		func(ctx context.Context) error { return i.startServices(ctx, listener) },
		i.writeAccess,
	} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, i.Stop())
		}
	}
	return i, nil
}

// Failed gives the error of a part that has ended by itself.
func (i *Instance) Failed() <-chan error { return i.failed }

// Stop ends every part and every pod's processes, and waits for them.
func (i *Instance) Stop() (err error) {
	for _, stop := range slices.Backward(i.stops) {
		err = errors.Join(err, stop())
	}
	i.stops = nil
	return err
}

func (i *Instance) onStop(stop func() error) { i.stops = append(i.stops, stop) }

func (i *Instance) path(name string) string { return filepath.Join(i.Dir, name) }

func (i *Instance) lockDir(context.Context) (err error) {
	if i.Dir, err = filepath.Abs(i.options.Dir); err != nil {
		return err
	}
	if _, err := os.Stat(i.Dir); err != nil {
		// The folder holds keys, and is often inside a repository.
		if err := os.MkdirAll(i.Dir, 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(i.path(".gitignore"), []byte("*\n"), 0o600); err != nil {
			return err
		}
	}
	// Agents report real paths, which must be known as the workspace's.
	if i.Dir, err = filepath.EvalSymlinks(i.Dir); err != nil {
		return err
	}
	lock := flock.New(i.path(lockFile))
	if locked, err := lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return fmt.Errorf("another runwire dev is using %s; stop it, or choose another folder with --dir", i.Dir)
	}
	i.onStop(lock.Close)
	return errors.Join(os.RemoveAll(i.path(accessFile)), os.MkdirAll(i.path("data"), 0o700))
}

func (i *Instance) startNATS(context.Context) error {
	keyFile := i.path("data/root-key")
	root, err := os.ReadFile(keyFile)
	if errors.Is(err, os.ErrNotExist) {
		root = []byte(natsauth.NewRoot())
		err = writePrivate(keyFile, root)
	}
	if err != nil {
		return err
	}
	if i.Authority, err = natsauth.New(string(root)); err != nil {
		return fmt.Errorf("%s: %w", keyFile, err)
	}
	server, err := natsserver.Start(i.Authority, i.path("data/nats"), 0)
	if err != nil {
		return err
	}
	i.onStop(func() error { server.Stop(); return nil })
	i.NATSURL = server.ClientURL()
	return nil
}

func (i *Instance) startControlPlane(ctx context.Context) error {
	plane, err := controlplane.Start(ctx, i.path("data/kubernetes"))
	if err != nil {
		return err
	}
	i.onStop(plane.Stop)
	i.Config, i.Kubeconfig = plane.Config, i.path(kubeconfigFile)
	kinds := runtime.NewScheme()
	if err := errors.Join(scheme.AddToScheme(kinds), v1alpha1.AddToScheme(kinds), writePrivate(i.Kubeconfig, plane.Kubeconfig)); err != nil {
		return err
	}
	i.Client, err = client.NewWithWatch(i.Config, client.Options{Scheme: kinds})
	return err
}

func (i *Instance) startNode(ctx context.Context) error {
	api, err := kubernetes.NewForConfig(i.Config)
	if err != nil {
		return err
	}
	objects, err := metadata.NewForConfig(i.Config)
	if err != nil {
		return err
	}
	options := kubelet.Options{Dir: i.path("data/node"), Programs: map[string]string{"runwire-pod": i.options.PodProgram}}
	if !i.options.HostAgents {
		options.Admit = i.admitOnlyDemo
	}
	if i.Kubelet, err = kubelet.Start(ctx, api, options); err != nil {
		return err
	}
	i.onStop(i.Kubelet.Stop)
	i.onStop(i.spawn("garbage collector", func(ctx context.Context) error { return collector.Run(ctx, objects) }))
	return nil
}

func (i *Instance) startServices(ctx context.Context, listener net.Listener) error {
	i.onStop(i.spawnWithLog("streamer", func(ctx context.Context, log *runlog.Log) error {
		return streamer.Serve(ctx, listener, streamer.Options{
			Kubernetes: i.Config, Log: log, Authority: i.Authority, Database: i.path("data/transcripts.db"),
			PublicNATSURL: i.NATSURL, AllowedOrigins: i.options.AllowedOrigins,
		})
	}))
	i.StartController()
	i.onStop(i.StopController)
	return i.awaitStreamer(ctx)
}

// StartController starts the controller again after [Instance.StopController].
func (i *Instance) StartController() {
	i.stopController = i.spawnWithLog("controller", func(ctx context.Context, log *runlog.Log) error {
		return controllers.Run(ctx, rest.CopyConfig(i.Config), controllers.Options{
			Log: log, Authority: i.Authority, Pods: podspec.Settings{Image: "runwire", NATSURL: i.NATSURL},
		})
	})
}

// StopController stops the controller alone, and waits for it.
func (i *Instance) StopController() error { return i.stopController() }

func (i *Instance) spawnWithLog(name string, run func(context.Context, *runlog.Log) error) (stop func() error) {
	return i.spawn(name, func(ctx context.Context) error {
		log, err := i.Authority.Connect(i.NATSURL, name)
		if err != nil {
			return err
		}
		defer log.Close()
		return run(ctx, log)
	})
}

func (i *Instance) spawn(name string, run func(context.Context) error) (stop func() error) {
	ctx, cancel := context.WithCancel(context.Background())
	var (
		done sync.WaitGroup
		err  error
	)
	done.Go(func() {
		if err = run(ctx); ctx.Err() == nil {
			select {
			case i.failed <- fmt.Errorf("the %s stopped: %w", name, err):
			default:
			}
		}
	})
	return func() error {
		cancel()
		done.Wait()
		if errors.Is(err, context.Canceled) {
			return nil
		}
		return err
	}
}
