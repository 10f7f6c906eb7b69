package keyproxy

import (
	"bytes"
	"io"
	"net/http"
	"regexp"
	"strings"
)

// minSecretBytes spares a placeholder such as "none", which a local model takes for a key and
// which hiding would cut out of every answer.
const minSecretBytes = 8

// credentialHeader matches the headers whose values are hidden. Others, such as a team's name,
// may well belong in an answer.
var credentialHeader = regexp.MustCompile(`(?i)auth|key|token|secret|passw|credential|cookie|signature`)

// secrets are the values that must not come back in an answer.
type secrets [][]byte

func secretsOf(key string, headers http.Header) secrets {
	values := []string{key}
	for name, all := range headers {
		if credentialHeader.MatchString(name) {
			for _, value := range all {
				values = append(values, value[strings.LastIndexByte(value, ' ')+1:]) // without "Bearer"
			}
		}
	}
	var s secrets
	for _, value := range values {
		if len(value) < minSecretBytes {
			continue
		}
		s = append(s, []byte(value))
		if escaped := strings.ReplaceAll(value, "/", `\/`); escaped != value {
			s = append(s, []byte(escaped))
		}
	}
	return s
}

func (s secrets) hide(text string) string {
	b := []byte(text)
	s.mask(b)
	return string(b)
}

// mask overwrites each secret in b, which keeps Content-Length true.
func (s secrets) mask(b []byte) {
	for _, secret := range s {
		for rest := b; ; {
			at := bytes.Index(rest, secret)
			if at < 0 {
				break
			}
			rest = rest[at+copy(rest[at:], bytes.Repeat([]byte("*"), len(secret))):]
		}
	}
}

// unfinished returns the length of the longest end of b that a secret starts with.
func (s secrets) unfinished(b []byte) (longest int) {
	for _, secret := range s {
		for n := min(len(b), len(secret)-1); n > longest; n-- {
			if bytes.HasSuffix(b, secret[:n]) {
				longest = n
			}
		}
	}
	return longest
}

// hidingReader masks secrets, also across reads. It holds back only what may be the start of
// one, which the end of a whole event never is.
type hidingReader struct {
	io.ReadCloser
	secrets secrets
	buffer  []byte
	ready   int // how much of buffer may be passed on
	err     error
}

func (r *hidingReader) Read(b []byte) (int, error) {
	for r.ready == 0 && r.err == nil {
		var n int
		n, r.err = r.ReadCloser.Read(b)
		r.buffer = append(r.buffer, b[:n]...)
		r.secrets.mask(r.buffer)
		r.ready = len(r.buffer)
		if r.err == nil {
			r.ready -= r.secrets.unfinished(r.buffer)
		}
	}
	if r.ready == 0 {
		return 0, r.err
	}
	n := copy(b, r.buffer[:r.ready])
	r.buffer, r.ready = r.buffer[:copy(r.buffer, r.buffer[n:])], r.ready-n
	return n, nil
}
