// Package web serves the web page: plain ES modules that use only the public HTTP API.
package web

import (
	"embed"
	"io/fs"
	"net/http"
)

//go:embed page
var embedded embed.FS

const (
	// Trusted Types make the browser refuse any string as HTML, whatever the page's code does.
	pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; frame-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
	// A tool's own HTML may run, but with no origin and nothing to load.
	framePolicy = "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; " +
		"img-src data:; font-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)

// Register serves the page at /ui/, and leads there from /.
func Register(mux *http.ServeMux) {
	page, _ := fs.Sub(embedded, "page") // it fails only on a malformed name
	files := http.StripPrefix("/ui", http.FileServerFS(page))
	mux.HandleFunc("GET /ui/", func(w http.ResponseWriter, r *http.Request) {
		policy := pagePolicy
		if r.URL.Path == "/ui/frame.html" {
			policy = framePolicy
		}
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cache-Control", "no-cache")
		files.ServeHTTP(w, r)
	})
	mux.HandleFunc("GET /{$}", leadToPage)
	mux.HandleFunc("GET /ui", leadToPage)
}

// leadToPage does without http.Redirect, which makes the path absolute and so loses a proxy's prefix.
func leadToPage(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Location", "ui/")
	w.WriteHeader(http.StatusFound)
}
