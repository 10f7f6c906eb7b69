//go:build chaos && linux

package chaos

import (
	"os"
	"slices"
	"syscall"
	"time"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/runlog"
)

// longestOutage is how long a storm leaves a part dead, or a link cut.
const longestOutage = 1500 * time.Millisecond

var faults = map[string]func(*storm){
	"controller killed": func(s *storm) { s.controller.kill(); s.pause(longestOutage); s.startController() },
	"streamer killed":   func(s *storm) { s.killForAWhile(s.streamer) },
	"NATS killed":       func(s *storm) { s.killForAWhile(s.nats[0]) },
	"database killed":   func(s *storm) { s.killForAWhile(s.postgres) },
	"power cut":         (*storm).cutPower,

	"sidecar killed":   func(s *storm) { s.hitPod(func(pod string) bool { return s.signal(pod, "sidecar", syscall.SIGKILL) }) },
	"container killed": func(s *storm) { s.hitPod(func(pod string) bool { return s.signal(pod, "agent", syscall.SIGKILL) }) },
	"pod destroyed":    func(s *storm) { s.hitPod(s.destroyPod) },
	"agent killed":     (*storm).killAgent,

	"controller cut off": func(s *storm) { s.cutForAWhile(s.natsLink, theController) },
	"pods cut off":       func(s *storm) { s.cutForAWhile(s.natsLink, thePods) },
	"streamer cut off":   func(s *storm) { s.cutForAWhile(s.natsLink, theStreamer) },
	"clients cut off":    func(s *storm) { s.cutForAWhile(s.httpLink, everyone) },
	"database cut off":   func(s *storm) { s.cutForAWhile(s.dataLink, everyone) },
	"links slowed":       (*storm).slowLinks,
}

func (s *storm) killForAWhile(p *process) {
	p.kill()
	s.pause(longestOutage)
	p.start()
}

func (s *storm) cutForAWhile(l *link, user string) {
	l.cut(user)
	s.pause(longestOutage)
	l.mend()
}

func (s *storm) slowLinks() {
	links := []*link{s.natsLink, s.httpLink, s.dataLink}
	for _, l := range links {
		l.slow(100 * time.Millisecond)
	}
	s.pause(2 * longestOutage)
	for _, l := range links {
		l.mend()
	}
}

// hitPod aims at any pod that has a thread, whatever it is doing.
func (s *storm) hitPod(hit func(pod string) bool) {
	pick := s.random.Int()
	s.Eventually("a pod to hit", func() bool {
		var names []string
		for _, pod := range s.Pods() {
			if pod.DeletionTimestamp == nil && pod.Labels[v1alpha1.LabelThread] != "" {
				names = append(names, pod.Name)
			}
		}
		if len(names) == 0 {
			s.keepBusy()
			return false
		}
		name := names[pick%len(names)]
		s.hitPods[name] = true
		return hit(name)
	})
}

// keepBusy gives a fault that has come late something to hit.
func (s *storm) keepBusy() {
	if len(s.underWay()) == 0 {
		s.addRun()
	}
}

func (s *storm) killAgent() {
	s.keepBusy()
	runs := s.underWay()
	if len(runs) == 0 {
		runs = s.runs
	}
	name := runs[len(runs)-1].Name
	s.hitRuns[name] = true
	s.Must(os.WriteFile(s.file(name, "die"), nil, 0o600))
}

// cutPower takes from some or all of the streams what they got in the last sync interval.
func (s *storm) cutPower() {
	streams := []string{"*", "*", "*LOG*", "*THREADS*", "*INDEX"}[s.random.IntN(5)]
	s.keepBusy()
	// Taking more than one interval would break the server's own promise, so a late stop is tried again.
	server := s.nats[0].cmd.Process
	var lastSync synced
	s.Eventually("a short enough interval with writes", func() bool {
		s.Must(server.Signal(syscall.SIGCONT))
		s.keepBusy()
		began := time.Now()
		lastSync = s.natsDisk.blocks(streams)
		time.Sleep(runlog.SyncInterval * 3 / 4)
		s.Must(server.Signal(syscall.SIGSTOP))
		return time.Since(began) <= runlog.SyncInterval && s.natsDisk.hasGrown(streams, lastSync)
	})
	s.nats[0].kill()
	s.lostBytes += s.natsDisk.rollBack(streams, lastSync)
	s.nats[0].start()
	// What is lost is safe only while its writer lives, so the next fault waits until it is put back.
	for _, run := range s.runs[max(0, len(s.runs)-3*runsAtOnce):] {
		s.Eventually("run "+run.Name+" to finish after a power cut", run.isFinished, stuck{s})
	}
}

func (d disk) hasGrown(streams string, since synced) bool {
	for path, now := range d.blocks(streams) {
		if since[path] == nil || now.Size() > since[path].Size() {
			return true
		}
	}
	return false
}

func (s *stack) readFile(run, kind string) string {
	content, _ := os.ReadFile(s.file(run, kind))
	return string(content)
}

func (s *stack) leaderOfLog() (leader *process) {
	s.Eventually("the log to have a leader", func() bool {
		i := slices.IndexFunc(s.nats, func(p *process) bool {
			return p.name == s.monitor("/jsz?streams=true", `account_details.#.stream_detail|@flatten|#(name%"*LOG_`+s.Namespace+`").cluster.leader`).Str
		})
		if i >= 0 {
			leader = s.nats[i]
		}
		return i >= 0
	})
	return leader
}
