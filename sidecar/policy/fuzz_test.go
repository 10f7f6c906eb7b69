package policy

import "testing"

func FuzzNothingAfterADeniedCommandGetsItAllowed(f *testing.F) {
	f.Add(`sh -c 'eval "ls $(pwd)"' | env A=1 xargs -n 1 echo`)
	f.Add("cat <<END\n`ls`\nEND\n(( a[1]++ )) && \"")
	f.Fuzz(func(t *testing.T, rest string) {
		p, err := New("allow", []string{"shell(ls *)"}, nil, []string{"shell(rm *)"})
		if err != nil {
			t.Fatal(err)
		}
		if got := p.Judge(Action{Kind: Shell, Subject: "rm -r src\n" + rest}); got.Verdict == Allow {
			t.Fatalf("got %+v", got)
		}
	})
}
