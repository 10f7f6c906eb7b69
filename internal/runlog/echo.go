package runlog

import "encoding/hex"

// Echo is the subject root on which streams republish what they have stored. NATS does not
// republish to a private subject, so this one is kept from reply subjects by being secret.
// Apps are in another account, which imports it as [PublicSubjects].
type Echo string

// PublicSubjects are those of all runs' events, in the apps' account.
const PublicSubjects = publicRoot + ">"

// NewEcho returns the root that belongs to a secret.
func NewEcho(secret []byte) Echo {
	return Echo("runwire-echo." + hex.EncodeToString(secret[:16]) + ".")
}

// Subjects matches all that is republished.
func (e Echo) Subjects() string { return string(e) + ">" }

func (e Echo) ofNamespace(namespace string) string { return string(e) + namespace + ".>" }
func (e Echo) ofRun(run Run) string                { return string(e) + run.tokens() }
