// Package sidecar is the trusted half of an agent's pod. It holds the credentials, readies the
// workspace, drives the agent through the shim, and writes each run's log.
package sidecar

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/checkpoint"
	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/keyproxy"
	"runwire.dev/runwire/sidecar/redact"
	"runwire.dev/runwire/sidecar/shim"
	"runwire.dev/runwire/sidecar/snapshot"
	"runwire.dev/runwire/sidecar/workspace"
)

// shutdownTime is how long the sidecar goes on after SIGTERM to store a run's work.
const shutdownTime = 50 * time.Second

// Paths are the folders and the socket that the pod gives the sidecar.
type Paths struct {
	// Config and State are the sidecar's alone.
	Config, State string
	// Workspace, Home and Socket are shared with the agent's container, at the same paths.
	Workspace, Home, Socket string
}

// pod is the sidecar's state. It serves one thread, one run at a time.
type pod struct {
	paths    Paths
	config   control.PodConfig
	redactor *redact.Redactor
	// life outlasts the request to shut down, so that what was begun can be stored.
	life     context.Context
	reporter *reporter
	offers   chan *control.Assignment
	current  atomic.Pointer[turn]
	// lingering counts the logs that NATS may not have synced yet.
	lingering sync.WaitGroup
	// lastSynced is closed when the last run is durable. It is nil before the first has ended.
	lastSynced <-chan struct{}

	// Only the main loop uses these, and before it the warm-up.
	shim      *shim.Client
	workspace *workspace.Workspace
	home      *os.Root
	driver    harness.Driver
	proxy     *keyproxy.Proxy
	agent     harness.Agent    // started ahead of its prompt
	model     string           // of agent
	nextAgent <-chan time.Time // fires when it is time to start one
	warmed    chan struct{}    // closed when no warm-up is under way
	warmErr   error
	thread    threadState
	tools     tools
}

// threadState is what the pod holds of its thread.
type threadState struct {
	key    string
	served map[string]bool
	// entered is set once the workspace is the thread's.
	entered bool
	// checkpoint is the thread's latest, as far as this pod knows.
	checkpoint checkpoint.BlobID
	ref        string
	session    session

	chunks       runlog.KnownChunks
	sessionFiles snapshot.Saver
}

// session is the harness's session.
type session struct {
	// ID is empty until there is one to resume.
	ID string `json:"id,omitempty"`
	// Suffix is added to the id wherever users see it.
	Suffix string `json:"suffix,omitempty"`
	// Instructions is a hash of those that it was last given.
	Instructions string `json:"instructions,omitempty"`
}

// Run is the sidecar. When ctx ends it stops the run, stores what it can, and returns.
func Run(ctx context.Context, paths Paths) error {
	p := &pod{paths: paths, offers: make(chan *control.Assignment, 1), warmed: make(chan struct{})}
	p.thread.served = map[string]bool{}
	data, err := os.ReadFile(filepath.Join(paths.Config, control.ConfigFile))
	if err == nil {
		err = json.Unmarshal(data, &p.config)
	}
	if err != nil {
		return fmt.Errorf("read the pod's configuration: %w", err)
	}
	if err := useOutbound(p.config.Outbound, paths); err != nil {
		return err
	}
	p.config.Sandbox.Secrets = append(p.config.Sandbox.Secrets, p.config.Outbound.ProxyPassword)
	p.redactor = redact.New(p.config.Sandbox.Secrets)

	var die context.CancelFunc
	p.life, die = context.WithCancel(context.WithoutCancel(ctx))
	defer die()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(shutdownTime, die) })()

	log, err := runlog.Connect(p.config.NATSURL, p.config.Credentials, p.config.Pod.Name)
	if err != nil {
		return err
	}
	defer log.Close()
	p.reporter = newReporter(p.life, log, p.config.Pod)
	if err := log.OnCommand(p.config.Pod, p.takeCommand); err != nil {
		return err
	}

	defer p.lingering.Wait()
	switch err := os.Mkdir(p.runsDir(), 0o700); {
	case errors.Is(err, fs.ErrExist):
		p.recover(ctx)
	case err != nil:
		return err
	default:
		p.serve(ctx)
	}
	// The controller replaces a broken pod. Exiting would only get the sidecar restarted.
	<-ctx.Done()
	return nil
}

func (p *pod) takeCommand(data []byte) {
	var command control.Command
	if err := json.Unmarshal(data, &command); err != nil {
		slog.Error("A command cannot be read", "error", err)
		return
	}
	switch {
	case command.Assign != nil:
		// The latest offer replaces one that still waits.
		select {
		case <-p.offers:
		default:
		}
		p.offers <- command.Assign
		return
	case command.Answer != nil:
		if t := p.current.Load(); t != nil {
			t.answer(*command.Answer)
		}
	case command.Stop != nil:
		if t := p.current.Load(); t != nil && t.Run == command.Stop.Run {
			t.stopFor(command.Stop.Failure)
		}
	}
	p.reporter.send()
}

// serve returns when the pod is broken or has to shut down.
func (p *pod) serve(ctx context.Context) {
	var err error
	if p.shim, err = shim.Accept(ctx, p.paths.Socket); err == nil {
		defer p.shim.Close()
		err = errors.Join(p.open(), p.openTools())
	}
	if ctx.Err() != nil {
		return // the pod's status tells the controller why it stops
	} else if err != nil {
		p.reporter.breakDown(p.failure(err))
		return
	}
	p.reporter.update(func(s *status) { s.up, s.warming = true, p.config.Warm })
	go p.warmUp(ctx)
	for !p.reporter.broken() {
		select {
		case offer := <-p.offers:
			p.take(ctx, offer)
		case <-p.nextAgent:
			_ = p.readyAgent(p.life, p.model, p.tools.callers) // the next run meets the same error, and reports it
		case <-p.shim.Lost():
			p.reporter.breakDown(p.containerLost())
		case <-ctx.Done():
			return
		}
	}
}

func (p *pod) open() (err error) {
	if p.home, err = os.OpenRoot(p.paths.Home); err != nil {
		return err
	}
	sandbox := p.config.Sandbox
	config := workspace.Config{
		Dir: p.paths.Workspace, StateDir: filepath.Join(p.paths.State, "workspace"), Files: sandbox.Files,
		Events: sandbox.FileEvents, Diff: sandbox.FileDiffs, Ignore: sandbox.Ignore, Secrets: redact.Values(sandbox.Secrets),
	}
	if p.shim != nil {
		config.Probe = p.shim.Probe
	}
	if git := sandbox.Git; git != nil {
		config.Git = &workspace.Git{
			URL: git.URL, Username: git.Username, Token: git.Token, SSHKey: git.SSHKey, KnownHosts: git.KnownHosts, PushPrefix: git.PushPrefix,
		}
	}
	if p.workspace, err = workspace.Open(config); err != nil {
		return err
	}
	return p.openHarness()
}

func (p *pod) containerLost() *event.RunError {
	return event.Failf(event.CodePodLost, "The agent's container in pod %s stopped.", p.config.Pod.Name)
}

func (p *pod) shutDown() *event.RunError {
	return event.Failf(event.CodePodLost, "Pod %s was shut down.", p.config.Pod.Name)
}

// failure turns any error into one that a run can end with, and that is safe to show.
func (p *pod) failure(err error) *event.RunError {
	failure := event.Failf(event.CodeInternal, "The sidecar failed: %v", err)
	if known, ok := errors.AsType[*event.RunError](err); ok {
		failure = &event.RunError{Code: known.Code, Message: known.Message}
	} else if errors.Is(err, shim.ErrLost) {
		failure = p.containerLost()
	} else if errors.Is(err, context.Canceled) {
		failure = p.shutDown() // any other stop has a cause of its own
	}
	if p.shim != nil && p.shim.LastExit().OutOfMemory && (failure.Code == event.CodeAgentFailed || failure.Code == event.CodeSetupFailed) {
		failure = control.OutOfMemory()
	}
	failure.Message = p.redactor.Text(failure.Message)
	return failure
}
