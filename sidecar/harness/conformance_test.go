package harness_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/harness/harnesstest"
	"runwire.dev/runwire/test/expect"
)

func TestConformance(t *testing.T) {
	eachCLI(t, func(t *testing.T, name string) {
		for _, s := range harnesstest.Scenarios {
			t.Run(s.Name, func(t *testing.T) {
				p := replaying(t, name, s.Name, faithful)
				p.cancelAtText = s.Cancel
				got, result := p.ask(s.Prompt)
				s.Check(t, name, got)
				said := harnesstest.Read(t, got.Events)
				if !slices.Contains(said.Sessions, event.SessionID{Harness: name, SessionID: result.SessionID}) ||
					s.Resumes && result.SessionID != p.cfg.SessionID {
					t.Errorf("resumed %q, announced %v and returned %q", p.cfg.SessionID, said.Sessions, result.SessionID)
				}
				if s.Name == "normal" && (said.TextDeltas != 7 || result.Model == "") {
					t.Errorf("got %d deltas of model %q, want the model's 7 and its name", said.TextDeltas, result.Model)
				}
			})
		}
	})
}

func TestModelErrorHasTheProvidersMessage(t *testing.T) {
	eachCLI(t, func(t *testing.T, name string) {
		p := replaying(t, name, "error-429", faithful)
		p.cfg.ProviderError = func() string { return "429 Scripted 429" }
		got, _ := p.ask("Fail with 429.")
		wantFailure(t, got, event.CodeModelError, "Scripted 429")
		if got.Failure != nil && strings.Count(got.Failure.Message, "Scripted") != 1 {
			t.Errorf("the message is repeated: %s", got.Failure.Message)
		}
	})
}

func TestMissingSessionFails(t *testing.T) {
	eachCLI(t, func(t *testing.T, name string) {
		recording := "resume-missing"
		if name == "opencode" {
			recording = "resume" // the replay answers the look-up itself
		}
		p := replaying(t, name, recording, faithful)
		p.cfg.SessionID = missingSession
		got, _ := p.ask("Say hi.")
		wantFailure(t, got, event.CodeUnknownSession, missingSession)
	})
}

func TestMisbehaviourDoesNotBreakATurn(t *testing.T) {
	for _, fault := range []string{noisy, hangs, orphans, lingers} {
		t.Run(fault, func(t *testing.T) {
			eachCLI(t, func(t *testing.T, name string) {
				p := replaying(t, name, "normal", fault)
				got, _ := p.ask("Create hello.txt with a greeting.")
				scenario("normal").Check(t, name, got)
				if _, err := os.Stat(filepath.Join(p.cfg.Workspace, lastFile)); fault == lingers && err != nil {
					t.Errorf("Run returned before the last write: %v", err)
				}
			})
		})
	}
}

func TestHugeResultIsCut(t *testing.T) {
	for _, name := range harnesstest.Harnesses { // one at a time: the replay holds the whole line
		t.Run(name, func(t *testing.T) {
			got, _ := replaying(t, name, "tool-error", huge).ask("Run a failing command.")
			said := harnesstest.Read(t, got.Events)
			if got.Failure != nil || len(said.Calls) != 1 || !slices.Equal(said.Texts, []string{"It failed."}) {
				t.Fatalf("got failure %v, %d calls and texts %q", got.Failure, len(said.Calls), said.Texts)
			}
			result := said.Calls[0].Result
			if len(result) > 17<<20 || !utf8.ValidString(result) || !strings.Contains(result, "second") || !strings.HasSuffix(result, "bytes were cut]") {
				t.Errorf("the result has %d bytes, and starts %.60q", len(result), result)
			}
		})
	}
}

func TestCrashHasItsStatusAndLastWords(t *testing.T) {
	eachCLI(t, func(t *testing.T, name string) {
		got, result := replaying(t, name, "normal", crashes).ask("Create hello.txt with a greeting.")
		wantFailure(t, got, event.CodeAgentFailed, `exited with status 7: .{0,1000}.{0,1000}.{0,100}\nout of cheese$`)
		if texts := harnesstest.Read(t, got.Events).Texts; !slices.Equal(texts, []string{"Let me "}) || result.SessionID == "" {
			t.Errorf("kept texts %q and session %q", texts, result.SessionID)
		}
	})
}

func TestCancelKillsAnAgentThatIgnoresIt(t *testing.T) {
	eachCLI(t, func(t *testing.T, name string) {
		p := replaying(t, name, "normal", deaf)
		p.cancelAtText = true
		if got, _ := p.ask("Create hello.txt with a greeting."); !got.Cancelled {
			t.Errorf("the turn was not cancelled: %v", got.Failure)
		}
	})
}

func TestMissingProgramSaysHowToInstallIt(t *testing.T) {
	eachCLI(t, func(t *testing.T, name string) {
		got, _ := newPod(t, name, "no-such-agent").ask("Hi.")
		wantFailure(t, got, event.CodeAgentNotFound, `"no-such-agent".*npm install -g \S+`)
	})
}

func TestAgentThatDiesWhileWarmSaysWhy(t *testing.T) {
	eachCLI(t, func(t *testing.T, name string) {
		p := scripted(t, name, "echo unknown option >&2; exit 2")
		agent, err := p.driver.Start(t.Context(), p.cfg)
		expect.NoError(t, err)
		defer agent.Close()
		_, err = agent.Run(t.Context(), harness.Turn{ID: "t1", Prompt: "Hi."}, func(event.Event) {})
		if agent.Alive() || err == nil || !strings.Contains(err.Error(), "status 2: unknown option") {
			t.Errorf("alive = %v, error = %v", agent.Alive(), err)
		}
	})
}

func TestUnusableAttachmentIsRefused(t *testing.T) {
	eachCLI(t, func(t *testing.T, name string) {
		got, _ := replaying(t, name, "normal", faithful).ask("Hi.", harness.Attachment{MIMEType: "video/mp4"})
		wantFailure(t, got, event.CodeInvalidRun, `"video/mp4".*images`)
	})
}

func TestSkillsReplaceWhatTheAgentLeft(t *testing.T) {
	eachCLI(t, func(t *testing.T, name string) {
		p, outside := scripted(t, name, "true"), t.TempDir()
		p.cfg.Skills = map[string]string{"review": "\ufeff---\r\nname: review\r\n"}
		for _, dir := range []string{".claude", ".agents"} {
			expect.NoError(t, p.cfg.Home.Symlink(outside, dir))
		}
		p.ask("Hi.")
		skills, err := fs.Glob(p.cfg.Home.FS(), "*/skills/review/SKILL.md")
		if err != nil || len(skills) != 1 {
			t.Fatalf("found %v: %v", skills, err)
		}
		if text, _ := p.cfg.Home.ReadFile(skills[0]); string(text) != "---\nname: review\n" {
			t.Errorf("the skill is %q", text)
		}
		if _, err := os.Stat(filepath.Join(outside, "skills")); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("the link was followed: %v", err)
		}
	})
}

// BenchmarkTranslate times a whole turn through the real shim.
func BenchmarkTranslate(b *testing.B) {
	const deltas = 200_000
	pods := map[string]func(*testing.B) *pod{"ag-ui": func(b *testing.B) *pod {
		return scripted(b, "ag-ui", `echo '{"type":"TEXT_MESSAGE_START","messageId":"m1"}'
			yes '{"type":"TEXT_MESSAGE_CONTENT","messageId":"m1","delta":"Let me "}' | head -n `+strconv.Itoa(deltas))
	}}
	names := append([]string{"acp"}, harnesstest.Harnesses...)
	for _, name := range names {
		pods[name] = func(b *testing.B) *pod { return replaying(b, name, "normal", strconv.Itoa(deltas)) }
	}
	for _, name := range append(names, "ag-ui") {
		b.Run(name, func(b *testing.B) {
			p, seen := pods[name](b), 0
			for b.Loop() {
				agent, err := p.driver.Start(b.Context(), p.cfg)
				expect.NoError(b, err)
				_, err = agent.Run(b.Context(), harness.Turn{ID: "t1", Prompt: "Hi."}, func(event.Event) { seen++ })
				expect.NoError(b, err)
				agent.Close()
			}
			if seen < deltas*b.N {
				b.Fatalf("got %d events, want at least %d", seen, deltas*b.N)
			}
			b.ReportMetric(float64(deltas*b.N)/b.Elapsed().Seconds(), "deltas/s")
		})
	}
}
