package sidecar

import (
	"cmp"
	"context"
	"strconv"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/internal/control"
	"runwire.dev/runwire/sidecar/bridge"
	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/structured"
)

// converse gives the agent its prompt, with the run's tools and policy, until it has an answer
// that fits the run's schema.
func (t *turn) converse(ctx context.Context, turn harness.Turn) (result harness.Result, err error) {
	p, emit := t.pod, t.fromAgent
	var output *structured.Output
	if t.job.OutputSchema != nil {
		if output, err = structured.New(t.job.OutputSchema, emit); err != nil {
			return result, err
		}
		turn.Prompt, emit = output.Prompt(turn.Prompt), output.Take
	}
	if p.tools.bridge != nil {
		calls := p.tools.bridge.Begin(ctx, bridge.TurnConfig{ID: turn.ID, Emit: emit, Announces: p.driver.ReportsCalls, Asked: t.asked})
		defer func() { t.ending.Left.Answers = calls.End() }()
		t.calls.Store(calls)
		turn.Guard, emit = calls.Guard, calls.FromAgent
	}
	if p.tools.code != nil {
		p.tools.code.Begin(ctx, t.log.Snippets(t.Run.Namespace, t.started.Runwire().Sandbox))
		defer p.tools.code.End()
	}
	result, err = p.agent.Run(ctx, turn, emit)
	for attempt := 1; output != nil && err == nil; attempt++ {
		value, retry, invalid := output.Finish(p.redactor.Text)
		if t.ending.Result = value; invalid == nil {
			break
		} else if attempt == structured.Attempts {
			return result, event.Failf(event.CodeInvalidOutput,
				"None of the agent's %d answers fit spec.outputSchema; make the prompt clearer or the schema looser. Of the last: %v", attempt, invalid)
		}
		result, err = t.askAgain(ctx, result, harness.Turn{ID: turn.ID + "a" + strconv.Itoa(attempt+1), Prompt: retry, Guard: turn.Guard}, emit)
	}
	return result, err
}

// askAgain resumes the session in a new process, and adds up what both used.
func (t *turn) askAgain(ctx context.Context, before harness.Result, turn harness.Turn, emit func(event.Event)) (harness.Result, error) {
	p, saved := t.pod, t.pod.thread.session
	p.closeAgent()
	p.thread.session.ID = before.SessionID
	err := p.readyAgent(ctx, t.job.Model, t.job.Tools)
	if p.thread.session = saved; err != nil {
		return before, err
	}
	result, err := p.agent.Run(ctx, turn, func(e event.Event) {
		if custom, ok := e.(*event.Custom); !ok || custom.Name != (event.SessionID{Harness: p.driver.Name}).CustomName() {
			emit(e)
		}
	})
	for _, usage := range before.Usage {
		result.Usage = event.AddUsage(result.Usage, usage)
	}
	result.SessionID, result.CostUSD = cmp.Or(result.SessionID, before.SessionID), result.CostUSD+before.CostUSD
	return result, err
}

func (t *turn) asked(open []control.Question, settled []event.Answer) {
	t.pod.reporter.update(func(s *status) { s.run.Questions, s.run.Answers = open, settled })
}

func (t *turn) answer(answer control.Answer) {
	if calls := t.calls.Load(); calls != nil && answer.Run == t.Run {
		calls.Answer(answer)
	}
}
