package cli

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"runwire.dev/runwire/internal/connect"
	"runwire.dev/runwire/internal/terminal"
	"runwire.dev/runwire/streamer/httpapi"
)

// Page is the web page on a loopback port. The browser holds only a key to this process, which
// adds the user's credentials to each request; so they never expire in the page, nor stay in it.
type Page struct {
	// Link signs in, for as long as the page is served.
	Link string
	// entrance leads to Link once. It goes on the browser's command line, which other users can read.
	entrance string
}

// ServePage serves the page until ctx ends.
func ServePage(ctx context.Context, connection *connect.Connection, port uint16) (*Page, error) {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return nil, err
	}
	origin, key, entrance := "http://"+listener.Addr().String(), rand.Text(), "/enter/"+rand.Text()
	page := &Page{Link: origin + "/ui/#token=" + key + "&namespace=" + url.QueryEscape(connection.Namespace), entrance: origin + entrance}

	var entered atomic.Bool
	signedIn, mux := proxyTo(connection.URL, connection.SignedIn), http.NewServeMux()
	mux.HandleFunc("GET "+entrance, func(w http.ResponseWriter, r *http.Request) {
		if entered.Swap(true) {
			http.Error(w, "This address has been used. Open the link that runwire printed.", http.StatusGone)
			return
		}
		w.Header().Set("Cache-Control", "no-store")
		http.Redirect(w, r, page.Link, http.StatusSeeOther)
	})
	mux.Handle("GET /{$}", http.RedirectHandler("/ui/", http.StatusSeeOther))
	mux.Handle("GET /ui/", proxyTo(connection.URL, connection.Anonymous))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+key)) != 1 {
			writeProblem(w, httpapi.Problemf(http.StatusUnauthorized, "Open the link that runwire printed."))
			return
		}
		signedIn.ServeHTTP(w, r)
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { server.Close() })
	go server.Serve(listener) //nolint:errcheck // it ends only when it is closed
	return page, nil
}

func proxyTo(streamer *url.URL, transport http.RoundTripper) http.Handler {
	return &httputil.ReverseProxy{
		Transport: transport,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(streamer)
			r.Out.Header.Del("Authorization")
			r.Out.Header.Del("Cookie") // these are other local programs', as cookies know no ports
		},
		// The page says when a stream breaks, and resumes it.
		ErrorLog: log.New(io.Discard, "", 0),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			problem, ok := errors.AsType[*httpapi.Problem](err)
			if !ok {
				problem = httpapi.Problemf(http.StatusBadGateway, "No answer from the streamer: %v", err)
			}
			writeProblem(w, problem)
		},
	}
}

func writeProblem(w http.ResponseWriter, problem *httpapi.Problem) {
	w.Header().Set("Content-Type", httpapi.MediaProblem)
	w.WriteHeader(problem.Status)
	_ = json.NewEncoder(w).Encode(problem) // an error means that the browser has gone
}

// Open shows the page in the user's browser, if the command has a terminal.
func (p *Page) Open(cmd *cobra.Command) {
	if !terminal.Is(cmd.OutOrStdout()) {
		return
	}
	browser.Stdout, browser.Stderr = nil, nil
	go func() { // some browsers return only when they are closed
		if browser.OpenURL(p.entrance) != nil {
			cmd.PrintErrln("No browser could be started. Open the link yourself.")
		}
	}()
}
