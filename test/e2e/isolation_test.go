//go:build e2e

package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/natsauth"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/test/expect"
)

// search is a shell function that gives its arguments to grep, and names what matches: the environment, command
// line or open file of any process, or a file in any mount or in a folder of the image that could be written.
const search = `search() {
	mounts=$(awk '$5 != "/" && $5 !~ "^/(proc|sys|dev$)" { print $5 }' /proc/self/mountinfo)
	open=$(find -L /proc/[0-9]*/fd -maxdepth 1 -type f 2>/dev/null || true)
	LC_ALL=C grep -rls -D skip "$@" /proc/[0-9]*/environ /proc/[0-9]*/cmdline $open $(find $mounts /tmp /etc /run /var/tmp -maxdepth 0 -type d -o -maxdepth 0 -type f 2>/dev/null) | sort -u
}
`

// holders is a shell function that searches for a value. It takes the value in two halves, so that the
// script itself does not hold it.
const holders = search + `holders() { printf '%s%s\n' "$1" "$2" | search -F -f -; }` + "\n"

// lookAlikes searches for any NATS key, and for any JWT, as a NATS user and a service account token both are.
const lookAlikes = `search -E -e '\bS[UAO][A-Z2-7]{56}\b' -e 'eyJ[-_[:alnum:]]{10,}\.eyJ[-_[:alnum:]]{10,}\.'` + "\n"

func holdersOf(value string) string { return "holders " + value[:4] + " " + value[4:] }

// callModel is a shell function that prints the status of a call to the key proxy.
const callModel = `call_model() {
	node -e 'fetch(process.env.ANTHROPIC_BASE_URL + process.argv[1], {
		method: "POST", headers: {"x-api-key": process.env.ANTHROPIC_API_KEY},
		body: JSON.stringify({model: "m", max_tokens: 9, messages: [{role: "user", content: "Hi"}]}),
	}).then(async (r) => { await r.text(); console.log(r.status) })' "$1"
}
`

func withModel(harness v1alpha1.Harness, baseURL string) v1alpha1.Harness {
	harness.BaseURL, harness.APIKey = baseURL, &v1alpha1.SecretKey{Name: "model", Key: "api-key"}
	return harness
}

func (n *namespace) resultOf(run string) string {
	n.t.Helper()
	return strings.TrimSpace(n.phase(run, v1alpha1.PhaseSucceeded).Status.Result)
}

func TestAnAgentGetsNothingOfTheSidecars(t *testing.T) {
	t.Parallel()
	const own = "dummy-value-for-the-agent"
	f := newNamespace(t).startFixtures()
	sandbox := f.sandbox("app", withModel(shell, modelURL))
	sandbox.Spec.FileEvents.Diff = true
	sandbox.Spec.Env = []corev1.EnvVar{{Name: "OWN", ValueFrom: &corev1.EnvVarSource{
		SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: "own"}, Key: "value"},
	}}}
	f.create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "own"}, StringData: map[string]string{"value": own}}, sandbox)
	turn := func(name, script string, push *v1alpha1.Push) string {
		f.start(name, v1alpha1.AgentRunSpec{Sandbox: "app", ThreadID: "t", Prompt: script, Push: push})
		return f.resultOf(name)
	}

	if got := turn("proxy", callModel+"export -p | grep ANTHROPIC > ~/proxy; call_model /v1/messages; call_model /v1/files", nil); got != "200\n404" {
		t.Errorf("a model call and another call gave %q", got)
	}
	pod := f.phase("proxy", v1alpha1.PhaseSucceeded).Status.Pod
	if got := f.kubectl("exec", pod, "--", "sh", "-c", callModel+". ~/proxy; call_model /v1/messages"); got != "403\n" {
		t.Errorf("a model call between runs gave %q", got)
	}

	got := turn("look", holders+holdersOf(modelKey)+"\n"+holdersOf(gitToken)+"\n"+lookAlikes+`
		ls -d /runwire/config /runwire/state /var/run/secrets 2>/dev/null || true
		grep -las 'runwire-pod.[s]idecar' /proc/[0-9]*/cmdline || true
		`+holdersOf(own)+" | grep -x /proc/1/environ", nil)
	if got != "/proc/1/environ" {
		t.Errorf("the agent should find only its own Secret, and found:\n%s", got)
	}

	// The same search finds credentials that are put there. These are of an authority that nothing trusts.
	planted := string(expect.Must(expect.Must(natsauth.New(natsauth.NewRoot())).Sign(runlog.AppRights(f.name, ""), time.Time{})))
	_, seed, _ := strings.Cut(planted, "BEGIN USER NKEY SEED")
	mustExecute(t, seed, "kubectl", "--namespace", f.name, "exec", "--stdin", pod, "--", "sh", "-c", "cat > ~/seed")
	mustExecute(t, f.token, "kubectl", "--namespace", f.name, "exec", "--stdin", pod, "--", "sh", "-c", "cat > /tmp/token")
	got = turn("find", search+`
		exec 3< ~/seed; cp ~/seed ~/copy; rm ~/seed
		export TOKEN=$(cat /tmp/token)
		sleep 600 >/dev/null 2>&1 & until grep -qx sleep /proc/$!/comm; do :; done
		unset TOKEN
		`+strings.TrimSpace(lookAlikes)+` | sed "s,/proc/$!/,/proc/it/," | grep -v '^/proc/[0-9]'
		kill $!; rm ~/copy /tmp/token`, nil)
	expect.Same(t, "where planted credentials were found", slices.Sorted(strings.FieldsSeq(got)),
		[]string{"/home/agent/copy", "/proc/it/environ", "/proc/it/fd/3", "/tmp/token"})

	turn("plant", `
		printf '#!/bin/sh\ntouch /home/agent/ran\n' > ~/mark; chmod +x ~/mark
		for hook in pre-commit post-commit pre-push post-checkout reference-transaction post-index-change; do cp ~/mark .git/hooks/$hook; done
		for key in core.fsmonitor core.sshCommand credential.helper filter.mark.clean diff.external; do
			git config $key ~/mark; git config --global $key ~/mark
		done
		echo '* filter=mark' > .gitattributes
		ln -s /runwire/config/config.json link; ln -s /runwire/config folder
		echo $OWN | tee copy; echo $OWN >&2`, &v1alpha1.Push{Branch: "agent/planted"})
	if got := f.kubectl("exec", pod, "--", "ls", "/home/agent"); strings.Contains(got, "ran") {
		t.Error("the workspace's git settings were run")
	}
	if got := f.get("/runs/plant/files/link"); got != "/runwire/config/config.json" {
		t.Errorf("a link is served as %q", got)
	}
	if _, err := f.open("GET", "/runs/plant/files/folder/config.json", "*/*", ""); err == nil || !strings.Contains(err.Error(), "404") {
		t.Errorf("a path through a link gave %v, want 404", err)
	}

	f.awaitTranscript("app", "t", "[redacted]")
	events := expect.Must(json.Marshal(f.events("plant")))
	for place, text := range map[string]string{
		"events": string(events), "patch": f.get("/runs/plant/patch"), "transcript": f.get("/sandboxes/app/threads/t/messages"),
		"objects": f.kubectl("get", "agentruns,sandboxes,pods,events", "--output=yaml"),
		"branch":  f.git(f.clone(), "show", "origin/agent/planted"),
		"logs":    f.kubectl("logs", pod, "--all-containers") + logsOf(t, "controller") + logsOf(t, "streamer"),
	} {
		for _, value := range []string{own, modelKey, gitToken} {
			if strings.Contains(text, value) {
				t.Errorf("%s is in the %s", value, place)
			}
		}
	}
}

func TestRunwireHasOnlyTheRightsThatItUses(t *testing.T) {
	t.Parallel()
	for account, requests := range map[string]map[string]bool{
		"controller": {
			"create pods": true, "create pods --subresource=exec": false, "update secrets": false, "create agentruns": false,
			"update sandboxes": false, "create rolebindings": false, "create serviceaccounts --subresource=token": false,
		},
		"streamer": {"create agentruns": true, "get secrets": false, "get pods": false, "create sandboxes": false, "impersonate users": false},
	} {
		for request, want := range requests {
			if got := may(t, account, "default", request); got != want {
				t.Errorf("may the %s %s? %v", account, request, got)
			}
		}
	}
}
