//go:build chaos && linux

package chaos

import (
	"bytes"
	"net"
	"sync"
	"time"
)

// link is a proxy on loopback that can be cut, slowed, or go deaf.
type link struct {
	address string
	targets []string

	mu sync.Mutex // guards the rest
	// conns gives the user of each connection, once NATS's CONNECT has named it.
	conns  map[net.Conn]string
	cutFor string
	delay  time.Duration
	// Once trigger has passed, and grace after it, nothing more reaches the server.
	trigger []byte
	grace   time.Duration
	deafAt  time.Time
}

// The users of a link.
const (
	everyone      = "everyone"
	theController = "controller"
	theStreamer   = "streamer"
	thePods       = "pods"
)

func (s *stack) newLink(targets ...string) *link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.Must(err)
	l := &link{address: listener.Addr().String(), targets: targets, conns: map[net.Conn]string{}}
	s.T.Cleanup(func() { listener.Close(); l.cut(everyone) })
	go func() {
		for n := 0; ; n++ {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go l.serve(conn, targets[n%len(targets)])
		}
	}()
	return l
}

func (l *link) locked(do func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	do()
}

func (l *link) serve(conn net.Conn, target string) {
	defer conn.Close()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	l.locked(func() { l.conns[conn] = "" })
	defer l.locked(func() { delete(l.conns, conn) })
	go l.copy(conn, server, func([]byte) bool { return true })
	l.copy(server, conn, func(data []byte) bool { return l.admit(conn, data) })
}

func (l *link) copy(to, from net.Conn, admit func([]byte) bool) {
	defer to.Close()
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		var delay time.Duration
		l.locked(func() { delay = l.delay })
		time.Sleep(delay)
		if n > 0 && admit(buffer[:n]) {
			_, err = to.Write(buffer[:n])
		}
		if err != nil {
			return
		}
	}
}

func (l *link) admit(conn net.Conn, data []byte) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conns[conn] == "" {
		l.conns[conn] = thePods
		for _, user := range []string{theController, theStreamer} {
			if bytes.Contains(data, []byte(`"name":"`+user+`"`)) {
				l.conns[conn] = user
			}
		}
	}
	if l.cutFor == everyone || l.cutFor == l.conns[conn] {
		conn.Close()
		return false
	}
	if l.trigger != nil && bytes.Contains(data, l.trigger) {
		l.trigger, l.deafAt = nil, time.Now().Add(l.grace)
		return true
	}
	return l.deafAt.IsZero() || time.Now().Before(l.deafAt)
}

// cut ends a user's connections, and any new ones until mend.
func (l *link) cut(user string) {
	l.locked(func() {
		l.cutFor = user
		for conn, owner := range l.conns {
			if user == everyone || user == owner {
				conn.Close()
			}
		}
	})
}

func (l *link) slow(delay time.Duration) { l.locked(func() { l.delay = delay }) }

// goDeafAfter stops the clients' bytes at an exact point, however late the test itself is scheduled.
func (l *link) goDeafAfter(trigger string, grace time.Duration) {
	l.locked(func() { l.trigger, l.grace = []byte(trigger), grace })
}

func (l *link) isDeaf() (deaf bool) {
	l.locked(func() { deaf = !l.deafAt.IsZero() && time.Now().After(l.deafAt) })
	return deaf
}

func (l *link) mend() {
	if l.isDeaf() {
		l.cut(everyone) // its connections lack bytes
	}
	l.locked(func() { l.cutFor, l.delay, l.deafAt = "", 0, time.Time{} })
}
