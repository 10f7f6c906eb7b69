package streamer

import (
	"cmp"
	"net/http"
	"time"

	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/internal/auth"
)

const defaultTokenSeconds = 60 * 60

func (s *server) issueToken(w http.ResponseWriter, r *request) error {
	if r.caller.Grant != nil {
		return httpapi.Problemf(http.StatusForbidden, "A browser token cannot make more tokens. Use a Kubernetes token.")
	}
	asked, err := readTokenRequest(w, r)
	if err != nil {
		return err
	}
	token := httpapi.Token{ExpiresAt: time.Now().Add(time.Duration(asked.TTLSeconds) * time.Second).Truncate(time.Second).UTC()}
	switch asked.Kind {
	case httpapi.TokenBrowser, "":
		err = s.signBrowserToken(r, asked, &token)
	case httpapi.TokenNATS:
		err = s.signNATSCredentials(r, asked, &token)
	default:
		err = httpapi.Problemf(http.StatusBadRequest, "kind must be browser or nats.")
	}
	if err != nil {
		return err
	}
	return writeJSON(w, token)
}

func readTokenRequest(w http.ResponseWriter, r *request) (asked httpapi.TokenRequest, err error) {
	// A misspelt limit must not give a wider token.
	if err := r.decodeKnown(w, smallBodyBytes, &asked); err != nil {
		return asked, err
	}
	if asked.TTLSeconds = cmp.Or(asked.TTLSeconds, defaultTokenSeconds); asked.TTLSeconds < 1 || asked.TTLSeconds > httpapi.MaxTokenSeconds {
		return asked, httpapi.Problemf(http.StatusBadRequest, "ttlSeconds must be from 1 to %d.", httpapi.MaxTokenSeconds)
	}
	if errs := metavalidation.ValidateLabels(asked.Labels, field.NewPath("labels")); len(errs) > 0 {
		return asked, httpapi.Problemf(http.StatusBadRequest, "%v", errs[0])
	}
	if asked.Run != "" {
		return asked, checkName("run", asked.Run)
	}
	return asked, nil
}

func (s *server) signBrowserToken(r *request, asked httpapi.TokenRequest, token *httpapi.Token) (err error) {
	forThread := asked.Sandbox != "" && asked.ThreadID != "" && asked.Run == ""
	if forRun := asked.Sandbox == "" && asked.ThreadID == "" && asked.Run != ""; !forThread && !forRun {
		return httpapi.Problemf(http.StatusBadRequest, "A browser token needs either sandbox and threadId, or run.")
	}
	grant := auth.Grant{
		Namespace: r.namespace, NamespaceUID: r.namespaceUID, Sandbox: asked.Sandbox, ThreadID: asked.ThreadID, Run: asked.Run,
		ReadOnly: asked.ReadOnly, Allow: asked.Allow, Labels: asked.Labels,
	}
	if err := r.caller.May(r.Context(), r.namespace, asked.Run, grant.Verbs()...); err != nil {
		return err
	}
	if forThread {
		err = checkName("sandbox", asked.Sandbox)
	} else if run, findErr := s.runs.Named(r.Context(), r.namespace, asked.Run, ""); findErr == nil {
		grant.RunUID, grant.ThreadID = run.UID, run.ThreadID
	} else {
		err = findErr
	}
	if err == nil {
		token.Token, err = s.gate.Sign(grant, token.ExpiresAt)
	}
	return err
}

func (s *server) signNATSCredentials(r *request, asked httpapi.TokenRequest, token *httpapi.Token) error {
	if asked.Sandbox != "" || asked.ThreadID != "" {
		return httpapi.Problemf(http.StatusBadRequest, "NATS credentials can be limited to a run, but not to a Sandbox or a thread.")
	}
	if err := r.caller.May(r.Context(), r.namespace, asked.Run, auth.Get); err != nil {
		return err
	}
	rights := runlog.AppRights(r.namespace, asked.Run)
	credentials, err := s.Authority.Sign(rights, token.ExpiresAt)
	token.Credentials, token.Subject, token.NATSURL = string(credentials), rights.Subscribe[0], s.PublicNATSURL
	return err
}
