package workspace

import (
	"context"
	"strings"
	"testing"
	"unicode/utf8"
)

const usualFiles = `put a.txt 'one\ntwo\nthree\n'; put dir/b.txt 'b\n'; put dir/deep/c.txt 'c\n'; put empty ''
put data.bin '\0\1\2\377'; put run.sh 'echo\n'; chmod +x run.sh; ln -s a.txt link; put .gitignore '*.log\nbuild/\n'
`

// withoutEvents makes a file system whose probe goes unheard, so that the workspace is scanned.
func withoutEvents(cfg *Config) { cfg.Probe = func(context.Context, string) error { return nil } }

var exactCases = []struct {
	name, base string
	// steps are separated by a Sync.
	steps   []string
	ignored []string
}{
	{name: "nothing", steps: []string{`touch a.txt; cat a.txt`}},
	{name: "new file", steps: []string{`put new.txt 'new\n'`}},
	{name: "write then rename", steps: []string{`put .a.tmp 'saved\n'; mv .a.tmp a.txt`}},
	{name: "created and deleted", steps: []string{`put brief 'x\n'`, `rm brief`}},
	{name: "deleted and created", steps: []string{`rm a.txt`, `put a.txt 'again\n'`}},
	{name: "folder renamed", steps: []string{`mv dir moved`, `put moved/deep/c.txt 'later\n'`}},
	{name: "folders swapped", base: `put other/b.txt 'other\n'`, steps: []string{`mv dir x; mv other dir; mv x other`, `put dir/n 1; put other/deep/n 2`}},
	{name: "folder moved out and back", steps: []string{`mv dir .git/dir`, `put .git/dir/b.txt 'away\n'`, `mv .git/dir dir`}},
	{name: "folder removed", steps: []string{`rm -r dir`}},
	{name: "folder removed and made again", steps: []string{`rm -r dir; put dir/deep/c.txt 'again\n'`, `put dir/deep/d 'd\n'`}},
	{name: "folder replaced by a file", steps: []string{`rm -r dir; put dir 'file\n'`}},
	{name: "folder replaced by a symlink", base: `put other/b.txt 'other\n'`, steps: []string{`rm -r dir; ln -s other dir`, `put dir/b.txt 'through\n'`}},
	{name: "file replaced by a folder", steps: []string{`rm a.txt link; put a.txt/in 'in\n'; put link/in 'in\n'`}},
	{name: "write into a new folder", steps: []string{`mkdir -p x/y/z; put x/y/z/new 'new\n'`}},
	{name: "empty files", base: `put gone ''`, steps: []string{`: > new; : > a.txt; put empty 'full\n'; rm gone`}},
	{name: "CRLF", base: `put dos 'one\r\ntwo\r\n'`, steps: []string{`put dos 'one\r\nchanged\r\n'; put a.txt 'one\r\ntwo\r\nthree\r\n'; put mac 'a\rb\r'`}},
	{
		name: "eol attribute",
		base: `put .gitattributes '*.bat eol=crlf\n'; put x.bat 'one\ntwo\n'; put gone.bat 'one\n'; put latin.bat 'caf\351\n'`,
		steps: []string{
			`put x.bat 'one\r\nchanged\r\n'; rm gone.bat; put new.bat 'new\r\n'; put latin.bat 'th\351\r\n'`,
		},
	},
	{
		name: "text=auto over committed CRLF",
		base: `put dos 'one\r\ntwo\r\n'; put mixed '0\r\n1\n2\n3\n4\n5\n6\n7\n8\n'; put latin 'caf\351\r\n'; git add -A; put .gitattributes '* text=auto\n'`,
		steps: []string{
			`put dos 'one\r\n2\r\n'; put mixed '0\r\n1\n2\n3\n4\n5\n6\n7\nend\n'; put latin 'th\351\r\n'; put a.txt 'one\r\ntwo\r\n'; put new 'n\r\n'`,
		},
	},
	{
		name:  "ident and encoding attributes",
		base:  `put .gitattributes '*.c ident\n*.ps1 working-tree-encoding=UTF-16LE\n'; put x.c 'one\n'; put x.ps1 'a\0\n\0'`,
		steps: []string{`echo two >> x.c; put x.ps1 'a\0\n\0b\0\n\0'; echo four >> a.txt`},
	},
	{name: "no final newline", base: `put bare 'bare'`, steps: []string{`put a.txt 'one\ntwo\nthree'; put bare 'bare\n'; put new 'x'`}},
	{name: "text that is not UTF-8", steps: []string{`put a.txt 'caf\351\n'; put bom '\357\273\277bom\n'; ln -s "$(printf 'caf\351')" odd`}},
	{name: "binaries", base: `put gone.bin '\0gone'`, steps: []string{`put data.bin '\0\377\376'; head -c 70000 /dev/urandom > new.bin; rm gone.bin`}},
	{name: "lines that look like a patch", steps: []string{`put a.txt '-- a/x\n++ b/x\n@@ -1 +1 @@\n\\ No newline\ndiff --git a/x b/x\n'`}},
	{name: "modes", steps: []string{`chmod +x a.txt data.bin empty; chmod -x run.sh; chmod 600 dir/b.txt; echo more >> run.sh`}},
	{name: "symlinks", base: `ln -s a.txt l2; ln -s a.txt l3`, steps: []string{`ln -sfn dir link; ln -s nowhere new; rm l2 l3 a.txt; put l2 'file\n'; ln -s empty a.txt`}},
	{name: "symlink loops and links out", steps: []string{`ln -s loop loop; ln -s . self; ln -s /etc out; ln -s /etc/passwd passwd; ln -s ../.. dir/up`}},
	{name: "FIFOs", steps: []string{`mkfifo pipe dir/.gitignore; rm a.txt; mkfifo a.txt`}},
	{name: "hard links", steps: []string{`ln a.txt dir/twin`, `echo four >> dir/twin`}},
	{
		name: "names", base: `put 'old name' 'x\n'; put 'naïve 文件.txt' 'x\n'; put 'mode only' 'x\n'`,
		steps: []string{`rm 'old name'; echo ü >> 'naïve 文件.txt'; chmod +x 'mode only'; : > 'empty one'
for name in 'a b/c d' 'trailing ' ' leading' '"quoted"' "it's" 'back\slash' 'new
line' "$(printf 'tab\there')" "$(printf 'cr\r')" -dash '*' 'b/x b/y' '🙂' 'שלום'; do put "$name" 'x\n'; done`},
	},
	{name: "ignored files", steps: []string{`put x.log HIDDEN; put build/out HIDDEN`, `put x.log HIDDEN2`}, ignored: []string{"x.log", "build/out"}},
	{
		name: "nested .gitignore", base: `put dir/.gitignore '!keep.log\n/local\n'`,
		steps:   []string{`put dir/keep.log 'kept\n'; put dir/local HIDDEN; put dir/deep/local 'kept\n'; put new/.gitignore 'x\n'; put new/x HIDDEN`},
		ignored: []string{"dir/local", "new/x"},
	},
	{name: "agent ignores a file", steps: []string{`put out/x 'x\n'`, `echo out >> .gitignore`}, ignored: []string{"out/x"}},
	{name: "agent stops ignoring a file", steps: []string{`put x.log 'x\n'; put build/y 'y\n'`, `rm .gitignore`}},
	{name: "tracked files that match a rule", base: `put old.log 'old\n'; put build/old 'old\n'`, steps: []string{`echo more >> old.log; rm build/old; put build/new HIDDEN`}, ignored: []string{"build/new"}},
	{name: "tracked node_modules", base: `put node_modules/m/index.js 'old\n'`, steps: []string{`echo more >> node_modules/m/index.js`}},
	{name: "nested repository", steps: []string{`mkdir sub; cd sub; init; put f 'f\n'; git add f; git commit -qm f`}},
	{
		name: "submodule", base: `mkdir sub; cd sub; init; put f 'f\n'; git add f; git commit -qm f; cd ..`,
		steps: []string{`put sub/.git 'gitdir: ../.git/modules/sub\n'; put sub/f 'edited\n'`},
	},
	{name: "agent commits", steps: []string{`echo four >> a.txt; put new 'new\n'; git add -A; git commit -qm work`}},
	{name: "agent switches branch", steps: []string{`git switch -qc side; put side 's\n'; git rm -q a.txt; git add -A; git commit -qm side`, `git switch -q main`, `git switch -q side`}},
	{name: "agent stashes", steps: []string{`echo four >> a.txt; put new 'new\n'`, `git stash -qu; echo b >> dir/b.txt`}},
	{name: "agent deletes .git", steps: []string{`rm -rf .git; echo four >> a.txt`}},
	{name: "agent deletes everything", steps: []string{`rm -rf .git .gitignore ./*`}},
}

// No step is followed by a wait, so each case is also one of a write in the last instant.
func TestPatchAndEventsGiveTheWorkspace(t *testing.T) {
	for _, c := range exactCases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			origin := newOrigin(t, usualFiles+c.base)
			for _, configure := range []func(*Config){nil, withoutEvents} {
				r := open(t, origin, configure).start("")
				for _, step := range c.steps {
					r.Sync()
					r.sh(step)
				}
				if patch := r.verify(c.ignored...); !utf8.ValidString(patch.Diff) || patch.Omitted != nil {
					t.Errorf("the patch is not UTF-8, or omits %v", patch.Omitted)
				}
				if strings.Contains(r.client.all.String(), "HIDDEN") {
					t.Error("a live diff showed an ignored file")
				}
			}
		})
	}
}
