# An agent that needs no key: a script that fixes a bug in a tiny project, and runs its tests.
apiVersion: runwire.dev/v1alpha1
kind: Sandbox
metadata:
  name: demo
spec:
  image: busybox:1.37
  fileEvents: {diff: true}
  network: {internet: false}
  workspace:
    files:
      slug.sh: |
        # slug TITLE prints TITLE in a form that is fit for a URL.
        slug() {
          printf '%s\n' "$1" |
            tr 'A-Z' 'a-z' |
            tr ' ' '-'
        }
      test.sh: |
        . ./slug.sh
        check() {
          got=$(slug "$1")
          if [ "$got" = "$2" ]; then echo "ok    $1"; else echo "FAIL  $1: got $got, want $2"; failed=1; fi
        }
        check 'Hello World' hello-world
        check 'Ready, set, go!' ready-set-go
        check '(Draft) Notes' draft-notes
        exit "${failed:-0}"
  harness:
    name: ag-ui
    command:
      - sh
      - -c
      - |
        n=0
        json() { printf '%s\n' "$1" | sed 's/[\\"]/\\&/g' | awk '{ printf "%s%s", gap, $0; gap = "\\n" }'; }
        emit() { printf '{"type":"%s",%s}\n' "$1" "$2"; }
        say() {
          n=$((n + 1)) gap=
          emit TEXT_MESSAGE_START "\"messageId\":\"m$n\""
          for word in $1; do
            emit TEXT_MESSAGE_CONTENT "\"messageId\":\"m$n\",\"delta\":\"$gap$word\""
            gap=' '
            sleep 0.03
          done
          emit TEXT_MESSAGE_END "\"messageId\":\"m$n\""
        }
        run() {
          n=$((n + 1))
          emit TOOL_CALL_START "\"toolCallId\":\"c$n\",\"toolCallName\":\"shell\""
          emit TOOL_CALL_ARGS "\"toolCallId\":\"c$n\",\"delta\":\"$(json "{\"command\":\"$(json "$1")\"}")\""
          emit TOOL_CALL_END "\"toolCallId\":\"c$n\""
          output=$(sh -c "$1" 2>&1)
          status=$?
          emit TOOL_CALL_RESULT "\"toolCallId\":\"c$n\",\"content\":\"$(json "$output")\""
          return $status
        }

        say "I am a script, not a model: whatever you ask, I do this one job. The edits and the tests are real."
        if run 'sh test.sh'; then
          say 'The tests pass, so there is nothing to fix.'
          exit
        fi
        say 'Punctuation gets through. I will turn each run of it into one hyphen, and trim the ends.'
        run "code=\$(sed \"s/tr ' ' '-'/sed 's,[^a-z0-9][^a-z0-9]*,-,g; s,^-,,; s,-\$,,'/\" slug.sh) && printf '%s\\n' \"\$code\" >slug.sh"
        run "echo '- slug drops punctuation.' >CHANGELOG.md"
        run 'sh test.sh' || { echo 'The tests still fail.' >&2; exit 1; }
        say 'I fixed slug.sh and noted it in CHANGELOG.md. The tests now pass.'
---
apiVersion: runwire.dev/v1alpha1
kind: AgentRun
metadata:
  name: quickstart
spec:
  sandbox: demo
  prompt: The tests fail. Find out why, and fix it.
