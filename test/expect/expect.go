// Package expect has the few assertions that all tests share.
package expect

import (
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
)

const (
	// Patience is how long a wait lasts. It is long, as a loaded machine must not fail a test.
	Patience = 3 * time.Minute
	// A wait looks often at first, and seldom once it is clear that the thing takes time.
	firstPause, longestPause = 5 * time.Millisecond, 100 * time.Millisecond
)

// T is what testing.T, testing.B and rapid.T have in common.
type T interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Must returns the value, or panics. It takes no T, so that it can wrap a call.
func Must[V any](value V, err error) V {
	if err != nil {
		panic(err)
	}
	return value
}

// NoError ends the test on an error.
func NoError(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Same fails the test if the values differ, and lets it go on.
func Same[V any](t T, what string, got, want V, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("%s (-want +got):\n%.4000s", what, diff)
	}
}

// Contains fails the test for each part that the text lacks.
func Contains(t T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.4000s", part, text)
		}
	}
}

// Lacks fails the test for each part that the text has.
func Lacks(t T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in:\n%.4000s", part, text)
		}
	}
}

// Eventually waits until done returns true. If it never does, the test ends with the state of what is shown.
func Eventually(t T, what string, done func() bool, shown ...any) {
	t.Helper()
	if !inTime(done) {
		t.Fatalf("gave up waiting for %s: %+v", what, shown)
	}
}

// Succeeds waits until try returns no error.
func Succeeds(t T, try func() error) {
	t.Helper()
	var err error
	if !inTime(func() bool { err = try(); return err == nil }) {
		t.Fatalf("gave up waiting: %v", err)
	}
}

func inTime(done func() bool) bool {
	deadline := time.Now().Add(Patience)
	for pause := firstPause; !done(); pause = min(2*pause, longestPause) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// Milliseconds gives a duration as benchmarks report it.
func Milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
