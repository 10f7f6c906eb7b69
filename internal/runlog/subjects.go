package runlog

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
)

// Headers of a message in a run's log.
const (
	// headerNumber is the event's number, from 1.
	headerNumber = "Runwire-Seq"
	// headerPart is "2/3" on the second of three messages that join into one event.
	headerPart = "Runwire-Part"
	// headerWriter names the pod that wrote the message. The controller's have none.
	headerWriter = "Runwire-Writer"
	// headerEnd is on the last message of a run.
	headerEnd = "Runwire-End"
)

// private starts each subject whose messages runwire stores or acts on. JetStream sends its
// answers to any reply subject, whatever the asker may publish to, so a run could have its own
// messages sent into another's log. NATS refuses a client's reply subject that has this prefix.
const private = "_R_.runwire-"

// Subject roots. Each is two tokens, and is followed by a namespace.
const (
	publicRoot = "runwire.run."      // an Echo, as apps see it
	logRoot    = private + "log."    // where writers publish
	threadRoot = private + "thread." // checkpoints
	podRoot    = private + "pod."    // commands and reports
	liveRoot   = private + "live."   // questions to a run's sidecar
	openRoot   = private + "open."   // a mark for each log that may lack its ending
	endedRoot  = private + "ended."  // the queue of runs that await their transcript
)

const indexStream = "RUNWIRE_INDEX"

func logStream(namespace string) string    { return "RUNWIRE_LOG_" + namespace }
func threadStream(namespace string) string { return "RUNWIRE_THREADS_" + namespace }

// Run identifies an AgentRun. Kubernetes keeps each field a valid subject token.
type Run struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	UID       string `json:"uid"`
}

// Subject is where apps subscribe to the run's events.
func (r Run) Subject() string { return publicRoot + r.tokens() }

func (r Run) tokens() string     { return r.Namespace + "." + r.Name + "." + r.UID }
func (r Run) logSubject() string { return logRoot + r.tokens() }

func runOfSubject(subject string) (Run, error) {
	tokens := strings.Split(subject, ".")
	if len(tokens) != 5 {
		return Run{}, fmt.Errorf("%q is not the subject of a run", subject)
	}
	return Run{tokens[2], tokens[3], tokens[4]}, nil
}

// Thread identifies a thread by a hash, since its id may be any string.
type Thread struct {
	Namespace string `json:"namespace"`
	// Key is fit for a subject token and for a label's value.
	Key string `json:"key"`
}

// ThreadOf returns the thread with the given id in a Sandbox.
func ThreadOf(namespace, sandbox, threadID string) Thread {
	return Thread{namespace, token(sandbox, threadID)}
}

func (t Thread) prefix() string                  { return threadRoot + t.Namespace + "." + t.Key + "." }
func (t Thread) chunkSubject(hash string) string { return t.prefix() + "chunk." + hash }

func token(sandbox, id string) string {
	sum := sha256.Sum256([]byte(sandbox + "/" + id))
	return hex.EncodeToString(sum[:20])
}

// Pod identifies an agent's pod.
type Pod struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (p Pod) commandSubject() string { return podRoot + p.Namespace + "." + p.Name + ".command" }
func (p Pod) reportSubject() string  { return podRoot + p.Namespace + "." + p.Name + ".report" }
