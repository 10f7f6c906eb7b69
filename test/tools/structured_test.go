package tools

import (
	"testing"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/test/expect"
	"runwire.dev/runwire/test/scene"
)

const answerSchema = `{"type":"object","required":["n"],"properties":{"n":{"type":"integer"}}}`

func TestStructuredOutput(t *testing.T) {
	t.Parallel()
	s := scene.New(t, &runwire)
	// The agent runs the prompt's first line. Told of a fault, it runs the file "again".
	s.Sandbox(func(spec *sandboxSpec) {
		spec.Harness.Command = []string{"sh", "-c", `read -r line; case $line in "Your last"*) echo "$line" >> told; sh again;; *) eval "$line";; esac`}
	})
	run := func(name, script string) *scene.Run {
		return s.Run(name, script, withSchema(answerSchema), scene.InThread("t"))
	}

	gate := s.Gate()
	live := run("live", `printf ' {"n":'; `+gate.Wait+`; echo '1,"none":null}'`).Says(`{"n":`)
	expect.Same(t, "the events", outline(live), []string{"structured-output.start"})
	gate.Open()
	expect.Same(t, "the events", outline(live.Succeeds()), []string{"structured-output.start", "structured-output.complete"})
	expect.Same(t, "the output", string(live.Status.Output.Raw), `{"n":1,"none":null}`)
	expect.Same(t, "the ending's result", string(live.Ending().(*event.RunFinished).Result), `{"n":1,"none":null}`)

	fenced := run("fenced", "printf 'Here:\\n```json\\r\\n{\"n\": 2}\\r\\n```\\n'").Succeeds()
	expect.Same(t, "the raw output", scene.Values[event.StructuredOutputComplete](fenced)[0].Raw, `{"n": 2}`)

	mended := run("mended", `echo "echo '{\"n\":3}'" > again; echo '{"n":"3"}'`).Succeeds()
	expect.Same(t, "the output", string(mended.Status.Output.Raw), `{"n":3}`)
	expect.Contains(t, mended.Patch(), "'/n': got string, want integer")

	wrong := run("wrong", `echo 'echo {}' > again; echo {}`).Fails(event.CodeInvalidOutput, "missing property 'n'")
	expect.Same(t, "the events", outline(wrong), []string{"structured-output.start", "structured-output.start", "structured-output.start"})

	bad := s.Run("bad", "true", withSchema(`{"$ref":"other.json"}`)).Fails(event.CodeInvalidRun, "outputSchema")
	expect.Same(t, "the pod", bad.Status.Pod, "")
}
