package grokbuild

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"strings"

	"runwire.dev/runwire/sidecar/harness"
	"runwire.dev/runwire/sidecar/harness/internal/cli"
)

const sessionsDir = ".grok/sessions"

func prepareHome(cfg harness.Config) error {
	if err := cli.WriteSkills(cfg, cli.SharedSkills); err != nil {
		return err
	}
	// Rules that are given with the session would be lost when its model is set.
	if cfg.Instructions != "" {
		if err := cli.WriteHome(cfg, ".grok/rules/runwire.md", []byte(cfg.Instructions)); err != nil {
			return err
		}
	}
	if err := errors.Join(declareModel(cfg), writeAskRules(cfg)); err != nil {
		return err
	}
	if err := moveSession(cfg); err != nil {
		return cli.ResumeError(cfg.SessionID, err)
	}
	return nil
}

// declareModel adds the model to the CLI's list, which lacks new ones and a gateway's.
// The file ranks below config.toml, which stays the user's.
func declareModel(cfg harness.Config) error {
	if cfg.Model == "" || cfg.ProxyURL == "" {
		return nil
	}
	const table = "[model.%[1]q]\nmodel = %[1]q\nbase_url = %[2]q\napi_backend = \"responses\"\nenv_key = \"XAI_API_KEY\"\n"
	return cli.WriteHome(cfg, ".grok/managed_config.toml", fmt.Appendf(nil, table, cfg.Model, cfg.ProxyURL+"/v1"))
}

// moveSession files the session under this workspace's path, the only place where the CLI looks.
// In local mode that path differs from pod to pod.
func moveSession(cfg harness.Config) error {
	if cfg.SessionID == "" {
		return nil
	}
	group := path.Join(sessionsDir, strings.ReplaceAll(url.QueryEscape(cfg.Workspace), "+", "%20"))
	all, err := fs.Glob(cfg.Home.FS(), sessionsDir+"/*/*")
	for _, session := range all {
		if path.Base(session) == cfg.SessionID && path.Dir(session) != group {
			here := path.Join(group, cfg.SessionID)
			return errors.Join(cfg.Home.MkdirAll(group, 0o755), cfg.Home.RemoveAll(here), cfg.Home.Rename(session, here))
		}
	}
	return err
}
