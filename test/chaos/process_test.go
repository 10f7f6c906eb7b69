//go:build chaos && linux

package chaos

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"
)

// process is a program that can be killed and started again. Its output adds up in one file.
type process struct {
	*stack
	name string
	args []string
	user *syscall.Credential
	// ready says whether it serves.
	ready func() bool

	cmd    *exec.Cmd
	exited chan struct{}
}

var complaint = regexp.MustCompile(`.*(WARN|WRN|ERR|FATAL|FTL|panic|Error:).*`)

func (s *stack) newProcess(name string, ready func() bool, args ...string) *process {
	p := &process{stack: s, name: name, args: args, ready: ready}
	s.T.Cleanup(func() {
		if p.kill(); s.T.Failed() {
			lines := complaint.FindAllString(p.output(), -1)
			s.T.Logf("%s:\n%s", name, strings.Join(lines[max(0, len(lines)-10):], "\n"))
		}
	})
	return p
}

func (p *process) launch() {
	p.T.Helper()
	output, err := os.OpenFile(filepath.Join(p.dir, p.name+".log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	p.Must(err)
	defer output.Close()
	cmd, exited := exec.Command(p.args[0], p.args[1:]...), make(chan struct{})
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = []string{"KUBECONFIG=" + shared("kubeconfig")}, "/", output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL, Credential: p.user}
	p.Must(cmd.Start())
	p.cmd, p.exited = cmd, exited
	go func() { _ = cmd.Wait(); close(exited) }()
}

// await starts a process that exits again, as the kubelet would.
func (p *process) await() {
	p.T.Helper()
	p.Eventually(p.name+" to serve", func() bool {
		select {
		case <-p.exited:
			p.launch()
		default:
		}
		return p.ready()
	})
}

func (p *process) start() { p.T.Helper(); p.launch(); p.await() }

func (p *process) kill() { p.end(syscall.SIGKILL) }

func (p *process) end(signal syscall.Signal) {
	if p.cmd != nil {
		_ = p.cmd.Process.Signal(signal)
		<-p.exited
		p.cmd = nil
	}
}

func (p *process) output() string {
	output, _ := os.ReadFile(filepath.Join(p.dir, p.name+".log"))
	return string(output)
}

func (p *process) openFiles() int {
	files, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", p.cmd.Process.Pid))
	p.Must(err)
	return len(files)
}

// endAndCountGoroutines counts those that run runwire's or NATS's code.
func (p *process) endAndCountGoroutines() (count int) {
	before := len(p.output())
	p.end(syscall.SIGQUIT)
	for trace := range strings.SplitSeq(p.output()[before:], "\n\ngoroutine ") {
		if strings.Contains(trace, "runwire.dev/") || strings.Contains(trace, "nats-io/") {
			count++
		}
	}
	return count
}

var nextPort = 10000 + rand.IntN(20000)

// freeAddress is below the ports that the kernel hands out, so it stays free while its process is down.
func freeAddress() string {
	for {
		nextPort++
		if l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", nextPort)); err == nil {
			l.Close()
			return l.Addr().String()
		}
	}
}

var probes = &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}

func get(address, path string) (body []byte, ok bool) {
	response, err := probes.Get("http://" + address + path)
	if err != nil {
		return nil, false
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	return body, err == nil && response.StatusCode == http.StatusOK
}

func answers(address, path string) func() bool {
	return func() bool { _, ok := get(address, path); return ok }
}
