// Package natsauth derives all of an install's keys from one root secret, and signs NATS users.
package natsauth

import (
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"

	"runwire.dev/runwire/internal/runlog"
)

// minRootLength is the length of what [NewRoot] gives: 130 bits in base32.
const minRootLength = 26

// NewRoot returns a new root secret.
func NewRoot() string { return rand.Text() + rand.Text() }

// NATS files its data under the ids of its accounts. These are the same under any root, so a root can be
// replaced. An id is a public key, and being hashes, these have no private key that could sign a user.
var systemID, accountID = keylessAccount("runwire system account"), keylessAccount("runwire account")

func keylessAccount(name string) string {
	hash := sha256.Sum256([]byte(name))
	id, _ := nkeys.Encode(nkeys.PrefixByteAccount, hash[:]) // it refuses only an unknown prefix
	return string(id)
}

// Authority holds the keys that come from one root secret.
type Authority struct {
	root                   []byte
	operator, signer, apps nkeys.KeyPair
}

// New derives the keys. The same root always gives the same ones.
func New(root string) (*Authority, error) {
	a := &Authority{root: []byte(strings.TrimSpace(root))}
	if len(a.root) < minRootLength {
		return nil, fmt.Errorf("the root key has %d characters, and needs at least %d", len(a.root), minRootLength)
	}
	var errs [3]error
	a.operator, errs[0] = nkeys.FromRawSeed(nkeys.PrefixByteOperator, a.Key("nats operator"))
	a.signer, errs[1] = nkeys.FromRawSeed(nkeys.PrefixByteAccount, a.Key("nats users"))
	a.apps, errs[2] = nkeys.FromRawSeed(nkeys.PrefixByteAccount, a.Key("nats apps account"))
	return a, errors.Join(errs[:]...)
}

// Key returns 32 secret bytes for one purpose, such as signing browser tokens.
func (a *Authority) Key(purpose string) []byte {
	key, err := hkdf.Key(sha256.New, a.root, nil, "runwire "+purpose, 32)
	if err != nil {
		panic(err) // only a length that HKDF cannot give
	}
	return key
}

// ServerConfig returns the lines that make a nats-server trust this authority. They hold no
// key, but tenants must not see them: they name the [runlog.Echo].
func (a *Authority) ServerConfig() (string, error) {
	operatorID, _ := a.operator.PublicKey()
	signerID, _ := a.signer.PublicKey()
	appsID, _ := a.apps.PublicKey()

	operator := jwt.NewOperatorClaims(operatorID)
	operator.Name, operator.SystemAccount = "runwire", systemID
	system := jwt.NewAccountClaims(systemID)
	system.Name = "SYS"
	account := jwt.NewAccountClaims(accountID)
	account.Name = "runwire"
	account.SigningKeys.Add(signerID)
	account.Limits.JetStreamLimits = jwt.JetStreamLimits{DiskStorage: jwt.NoLimit, Streams: jwt.NoLimit, Consumer: jwt.NoLimit}
	echo := jwt.Subject(a.echo().Subjects())
	account.Exports.Add(&jwt.Export{Name: "events", Subject: echo, Type: jwt.Stream})
	apps := jwt.NewAccountClaims(appsID)
	apps.Name = "apps"
	apps.Imports.Add(&jwt.Import{Name: "events", Account: accountID, Subject: echo, LocalSubject: runlog.PublicSubjects, Type: jwt.Stream})

	var tokens []string
	for _, claims := range []jwt.Claims{operator, system, account, apps} {
		token, err := claims.Encode(a.operator)
		if err != nil {
			return "", err
		}
		tokens = append(tokens, token)
	}
	return fmt.Sprintf("operator: %q\nsystem_account: %q\nresolver: MEMORY\nresolver_preload: {\n  %s: %q\n  %s: %q\n  %s: %q\n}\n",
		tokens[0], systemID, systemID, tokens[1], accountID, tokens[2], appsID, tokens[3]), nil
}

// Sign returns credentials, in the form of a .creds file, that give rights until expires.
// With the zero time they do not expire.
func (a *Authority) Sign(rights runlog.Rights, expires time.Time) (runlog.Credentials, error) {
	user, err := nkeys.CreateUser()
	if err != nil {
		return "", err
	}
	id, _ := user.PublicKey()
	claims := jwt.NewUserClaims(id)
	claims.Name, claims.IssuerAccount = rights.Name, accountID
	claims.Pub, claims.Sub = only(rights.Publish), only(rights.Subscribe)
	if rights.Respond {
		claims.Resp = &jwt.ResponsePermission{MaxMsgs: 1, Expires: 5 * time.Minute}
	}
	if !expires.IsZero() {
		claims.Expires = expires.Unix()
	}
	issuer := a.signer
	if rights.App {
		issuer, claims.IssuerAccount = a.apps, ""
	}
	token, err := claims.Encode(issuer)
	if err != nil {
		return "", err
	}
	seed, _ := user.Seed()
	file, err := jwt.FormatUserConfig(token, seed)
	return runlog.Credentials(file), err
}

// Connect opens the run log with every right, as the controller and the streamer do.
func (a *Authority) Connect(url, name string) (*runlog.Log, error) {
	creds, err := a.Sign(runlog.ServiceRights(name), time.Time{})
	if err != nil {
		return nil, err
	}
	log, err := runlog.Connect(url, creds, name)
	if err == nil {
		log.Echo = a.echo()
	}
	return log, err
}

func (a *Authority) echo() runlog.Echo { return runlog.NewEcho(a.Key("nats echo")) }

// only turns a list into a permission. NATS itself takes an empty allow list for "everything".
func only(subjects []string) jwt.Permission {
	if len(subjects) == 0 {
		return jwt.Permission{Deny: []string{">"}}
	}
	return jwt.Permission{Allow: subjects}
}
