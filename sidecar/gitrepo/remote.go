package gitrepo

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"runwire.dev/runwire/event"
)

// Remote is a repository and the credentials for it, with values as they stand in a Secret.
type Remote struct {
	URL, Username, Token, SSHKey, KnownHosts string
}

// remote is a Remote made ready for git.
type remote struct {
	url   string // holds no credential
	token string
	env   []string
}

// credentialHelper answers from the environment, which keeps the token off the disk and out of every command line.
const credentialHelper = `!f() { printf 'username=%s\npassword=%s\n' "$RUNWIRE_GIT_USERNAME" "$RUNWIRE_GIT_TOKEN"; }; f`

func (to Remote) prepare(dir string) (remote, error) {
	address := tidy(to.URL)
	scheme, _, hasScheme := strings.Cut(address, "://")
	host, _, hasColon := strings.Cut(address, ":")
	switch {
	case address == "" || address[0] == '-' || strings.ContainsAny(address, "\n\x00"):
		return remote{}, errBadURL
	case hasScheme && (scheme == "http" || scheme == "https"):
		return to.overHTTP(address)
	case hasScheme && scheme == "ssh", !hasScheme && hasColon && !strings.Contains(host, "/"):
		return to.overSSH(address, dir)
	case hasScheme:
		return remote{url: address}, nil
	}
	address, err := filepath.Abs(address)
	return remote{url: address}, err
}

var errBadURL = event.Failf(event.CodeCloneFailed,
	"workspace.git.url is not a git address. Write it like https://github.com/owner/app or git@github.com:owner/app")

func (to Remote) overHTTP(address string) (remote, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return remote{}, errBadURL
	}
	password, _ := u.User.Password()
	username, token := cmp.Or(tidy(to.Username), u.User.Username()), cmp.Or(tidy(to.Token), password)
	u.User = nil
	r := remote{url: u.String(), token: token}
	if strings.ContainsAny(username+token, "\n\x00") {
		return r, event.Failf(event.CodeCloneFailed, "the git Secret's username or token has more than one line. Store the value alone")
	}
	if username != "" || token != "" {
		r.env = []string{
			"RUNWIRE_GIT_USERNAME=" + cmp.Or(username, "x-access-token"), "RUNWIRE_GIT_TOKEN=" + token,
			// The helper is bound to this host, so a redirect to another gets nothing.
			"GIT_CONFIG_COUNT=2", "GIT_CONFIG_KEY_0=credential." + u.Scheme + "://" + u.Host + ".helper", "GIT_CONFIG_VALUE_0=" + credentialHelper,
			// From git 2.46 on, this saves the request that is only refused.
			"GIT_CONFIG_KEY_1=http.proactiveAuth", "GIT_CONFIG_VALUE_1=basic",
		}
	}
	return r, nil
}

// sshCommand names its files relative to the Repo's folder, where git runs, so that they need no quoting.
const sshCommand = "ssh -F /dev/null -i ssh-key -o IdentitiesOnly=yes -o BatchMode=yes -o StrictHostKeyChecking=yes" +
	" -o UserKnownHostsFile=known-hosts -o GlobalKnownHostsFile=/dev/null -o UpdateHostKeys=no"

func (to Remote) overSSH(address, dir string) (remote, error) {
	key, hosts := tidy(to.SSHKey), tidy(to.KnownHosts)
	if key == "" || hosts == "" {
		return remote{}, event.Failf(event.CodeCloneFailed,
			"an SSH address needs a private key and known_hosts in the Secret that workspace.git.secretName names. ssh-keyscan HOST prints the known_hosts lines")
	}
	return remote{url: address, env: []string{"GIT_SSH_COMMAND=" + sshCommand, "GIT_SSH_VARIANT=ssh"}}, errors.Join(
		os.WriteFile(filepath.Join(dir, "ssh-key"), []byte(key+"\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "known-hosts"), []byte(hosts+"\n"), 0o600),
	)
}

var lineBreak = regexp.MustCompile(`\s*[\r\n]\s*`)

// tidy undoes what editors and shells add to a value, and to each of its lines.
func tidy(value string) string {
	return lineBreak.ReplaceAllString(strings.TrimSpace(strings.ReplaceAll(value, "\ufeff", "")), "\n")
}
