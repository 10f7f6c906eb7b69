package harness_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"runwire.dev/runwire/test/expect"
)

// What is asked for here was seen to reach the model with the CLIs of test/model.
func TestSettingsReachTheProgram(t *testing.T) {
	wants := map[string][]string{
		"claude-code": {"--model=small", "--resume=s1", "/instructions.md", "Be brief.", "ANTHROPIC_BASE_URL=http://127.0.0.1:1\n", "ANTHROPIC_API_KEY=stand-in"},
		"codex":       {`base_url="http://127.0.0.1:1/v1"`, "KEY=stand-in", `"threadId":"s1"`, `"model":"small"`, `"developerInstructions":"Be brief."`},
		"opencode":    {`"model":"anthropic/small"`, `"baseURL":"http://127.0.0.1:1/v1"`, `"apiKey":"stand-in"`, "/instructions.md", "Be brief."},
		"grok-build":  {`[model."small"]`, "XAI_API_KEY=stand-in", "GROK_XAI_API_BASE_URL=http://127.0.0.1:1/v1", "Be brief.", `"sessionId":"s1"`},
	}
	eachCLI(t, func(t *testing.T, name string) {
		p := scripted(t, name, `exec 3>seen; echo "$@" >&3; env >&3; find "$HOME" -type f -exec cat {} + >&3
			case $1 in app-server) lines=3;; agent) lines=2;; *) exit;; esac
			echo '{"id":1,"result":{"protocolVersion":1,"agentCapabilities":{"loadSession":true}}}'; head -n $lines >&3`)
		p.cfg.Model, p.cfg.Instructions, p.cfg.SessionID = "small", "Be brief.", "s1"
		p.cfg.ProxyURL, p.cfg.ProxyKey = "http://127.0.0.1:1", "stand-in"
		p.ask("Hi.")
		seen, err := os.ReadFile(filepath.Join(p.cfg.Workspace, "seen"))
		expect.NoError(t, err)
		for _, want := range wants[name] {
			if !strings.Contains(string(seen), want) {
				t.Errorf("the program was not given %q:\n%s", want, seen)
			}
		}
	})
}

func TestGrokFindsASessionFromAnotherPath(t *testing.T) {
	p := scripted(t, "grok-build", "true")
	p.cfg.SessionID, p.cfg.Workspace = "s1", "/pod 2/work"
	expect.NoError(t, p.cfg.Home.MkdirAll(".grok/sessions/%2Fpod1/s1/terminal", 0o755))
	p.ask("Hi.")
	_, err := p.cfg.Home.Stat(".grok/sessions/%2Fpod%202%2Fwork/s1/terminal")
	expect.NoError(t, err)
}
