package streamer_test

import (
	"context"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"testing"

	"runwire.dev/runwire/event"
	"runwire.dev/runwire/streamer/httpapi"
	"runwire.dev/runwire/streamer/streamertest"
	"runwire.dev/runwire/test/expect"
)

func TestPatch(t *testing.T) {
	t.Parallel()
	env := streamertest.Start(t, cluster)
	run := env.CreateRun("a", "t")
	ask(t, env, "GET /runs/a/patch", "").problem(http.StatusConflict, "no patch yet")

	turn := streamertest.NewFileDiff("b.txt", "b", 1)
	whole := streamertest.NewFileDiff("a.txt", strings.Repeat("a", 99), 500_000) + turn
	changed := streamertest.Changed(whole)
	changed.Metadata = &event.Metadata{Runwire: &event.RunwireMetadata{Omitted: []event.OmittedFile{{Path: ".env", Reason: event.OmitSecret}}}}
	run.Start(changed).Write(run.EndingWith(turn, nil))
	// The controller has not noticed the ending yet.
	patch := ask(t, env, "GET /runs/a/patch", "").want(http.StatusOK)
	if got := patch.text(); got != whole {
		t.Errorf("got %d bytes that are not the patch's %d", len(got), len(whole))
	}
	expect.Same(t, "omitted files", patch.Header.Get(httpapi.HeaderOmitted), "1")
	expect.Same(t, "the turn's patch", ask(t, env, "GET /runs/a/patch?since=previous", "").want(http.StatusOK).text(), turn)
	ask(t, env, "GET /runs/a/patch?since=then", "").problem(http.StatusBadRequest, "previous")

	idle := env.CreateRun("idle", "u").Start(streamertest.Changed(""))
	idle.Write(idle.EndingWith("", nil))
	for _, path := range []string{"/patch", "/patch?since=previous"} {
		expect.Same(t, "an empty "+path, ask(t, env, "GET /runs/idle"+path, "").want(http.StatusOK).text(), "")
	}
	env.CreateRun("lost", "v").Start(event.Failf(event.CodePodLost, "gone"))
	ask(t, env, "GET /runs/lost/patch", "").problem(http.StatusNotFound, "has no patch")
}

func TestFilesDuringAndAfterARun(t *testing.T) {
	t.Parallel()
	env := streamertest.Start(t, cluster)
	files := map[string][2][]byte{
		"page.html":      {[]byte("old"), []byte("<script>alert(1)</script>")},
		"a b/né\xff?.go": {nil, []byte(strings.Repeat("big", 400_000))},
	}
	run := env.CreateRun("a", "t").Start()
	live, podGone := context.WithCancel(t.Context())
	expect.NoError(t, env.NATS.ServeFiles(live, run.Run, run.Thread(), func(_ context.Context, path string, before bool) (io.ReadCloser, error) {
		content := files[path][1]
		if before {
			content = files[path][0]
		}
		if content == nil {
			return nil, fs.ErrNotExist
		}
		return io.NopCloser(strings.NewReader(string(content))), nil
	}))
	check := func(when string) {
		page := ask(t, env, "GET /runs/a/files/page.html", "").want(http.StatusOK)
		expect.Same(t, "after, "+when, page.text(), "<script>alert(1)</script>")
		for name, want := range map[string]string{"Content-Type": "application/octet-stream", "X-Content-Type-Options": "nosniff", "Content-Disposition": "attachment"} {
			expect.Same(t, name, page.Header.Get(name), want)
		}
		expect.Same(t, "before, "+when, ask(t, env, "GET /runs/a/files/page.html?version=before", "").text(), "old")
		expect.Same(t, "an odd name, "+when, len(ask(t, env, "GET /runs/a/files/a%20b/n%C3%A9%FF%3F.go?version=after", "").text()), 1_200_000)
		ask(t, env, "GET /runs/a/files/a%20b/n%C3%A9%FF%3F.go?version=before", "").problem(http.StatusNotFound, "no before version")
		ask(t, env, "GET /runs/a/files/other", "").problem(http.StatusNotFound, "Only the files of its patch")
	}
	check("during the run")
	podGone()
	run.Write(run.EndingWith("", files)).Close().Delete()
	check("after it")
	ask(t, env, "GET /runs/a/files/page.html?version=new", "").problem(http.StatusBadRequest, "before or after")
}
