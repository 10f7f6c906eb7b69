package policy

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// unknown stands for what a word gets only when it runs, such as a variable's value.
	unknown = "\x00"
	// A script past one of these limits cannot be judged.
	maxScriptBytes = 1 << 20
	maxOpenings    = 20_000 // brackets bound the parser's depth, and so its stack
	maxNesting     = 8      // of "sh -c" and eval
	// maxLeadingWords is how far into a wrapper's arguments its command is looked for.
	maxLeadingWords = 64
)

var (
	shells = []string{"sh", "bash", "dash", "zsh", "ksh", "ash"}
	// wrappers run a command that is among their arguments.
	wrappers = []string{
		"builtin", "busybox", "chroot", "command", "doas", "env", "exec", "find", "flock", "ionice", "nice", "nohup",
		"setsid", "stdbuf", "strace", "sudo", "taskset", "time", "timeout", "watch", "xargs",
	}
)

func (p *Policy) judgeScript(script string, depth int) (decision Decision) {
	if len(script) > maxScriptBytes || depth > maxNesting || strings.Contains(script, unknown) ||
		strings.Count(script, "(")+strings.Count(script, "{") > maxOpenings {
		return p.opaque()
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return p.opaque()
	}
	decision = p.judgeNothing(file)
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.CallExpr:
			decision = stricter(decision, p.judgeCall(node, depth))
		case *syntax.DeclClause:
			decision = stricter(decision, p.judgeWords([]string{node.Variant.Value, unknown}, false, depth))
		case *syntax.Redirect:
			if writesFile(node) {
				decision = stricter(decision, p.Judge(Action{Kind: Edit}))
			}
		}
	}
	return decision
}

// judgeNothing holds a script that calls no program to the rules about all commands.
func (p *Policy) judgeNothing(file *syntax.File) Decision {
	for node := range syntax.Preorder(file) {
		if _, ok := node.(*syntax.CallExpr); ok {
			return Decision{}
		}
	}
	return p.decide(Shell, func(*rule) bool { return false })
}

// opaque is the verdict on a command that could be any.
func (p *Policy) opaque() Decision {
	decision := p.strictest(Shell)
	decision.Reason += ", as what this command would run cannot be told from its text"
	return decision
}

func (p *Policy) judgeCall(call *syntax.CallExpr, depth int) Decision {
	words := make([]string, len(call.Args))
	for i, word := range call.Args {
		words[i] = textOf(word.Parts, false)
	}
	if len(words) == 0 {
		return p.decide(Shell, func(*rule) bool { return false })
	}
	// A variable such as PATH changes what an allowed command does.
	return p.judgeWords(words, len(call.Assigns) == 0, depth)
}

// judgeWords lets an allow rule count only if the command is plain.
func (p *Policy) judgeWords(words []string, plain bool, depth int) Decision {
	if strings.Contains(words[0], unknown) {
		return p.opaque()
	}
	inner, runsScript := p.judgeInnerScript(words, depth)
	if runsScript && plain && slices.Contains([]string{".", "/bin", "/usr/bin"}, path.Dir(words[0])) && !strings.HasPrefix(words[0], ".") {
		return inner
	}
	line, forms := strings.Join(words, " "), spellings(words)
	if slices.Contains(wrappers, path.Base(words[0])) && !slices.Contains([]string{"command -v", "command -V"}, strings.Join(words[:min(len(words), 2)], " ")) {
		for _, wrapped := range wrappedCommands(words) {
			script, _ := p.judgeInnerScript(wrapped, depth+maxNesting/2)
			inner, forms = stricter(inner, script), append(forms, spellings(wrapped)...)
		}
	}
	return stricter(p.decide(Shell, func(r *rule) bool {
		if r.verdict == Allow {
			return plain && r.pattern.MatchString(line)
		}
		return r.mayMatch(line) || slices.ContainsFunc(forms, r.mayMatch)
	}), inner)
}

// wrappedCommands returns each tail of a wrapper's words that may be the command that it runs.
func wrappedCommands(words []string) (commands [][]string) {
	program := path.Base(words[0])
	if program == "xargs" {
		words = append(slices.Clip(words), unknown)
	}
	named := false // a word that may be the program has been seen, so an unknown one is an argument
	for i := 1; i < len(words) && len(commands) < maxLeadingWords; i++ {
		word, before := words[i], words[i-1]
		switch {
		case program == "find" && !strings.HasPrefix(before, "-exec") && !strings.HasPrefix(before, "-ok"):
		case strings.HasPrefix(word, "-"), strings.Contains(word, "="), named && strings.Contains(word, unknown):
		default:
			commands = append(commands, words[i:])
			named = named || word != "" && (word[0] < '0' || word[0] > '9')
		}
	}
	return commands
}

// judgeInnerScript judges what a shell or eval is given to run.
func (p *Policy) judgeInnerScript(words []string, depth int) (decision Decision, runsScript bool) {
	program := path.Base(words[0])
	if program == "eval" {
		return p.judgeScript(strings.Join(words[1:], " "), depth+1), true
	}
	if !slices.Contains(shells, program) {
		return Decision{}, false
	}
	inline := false
	for i := 1; i < len(words); i++ {
		switch word := words[i]; {
		case word == "--version", word == "--help":
			return Decision{}, false
		case strings.HasPrefix(word, "--"):
		case strings.HasPrefix(word, "-"), strings.HasPrefix(word, "+"):
			if inline = inline || strings.Contains(word, "c"); strings.Contains(word, "s") {
				return p.opaque(), false
			}
			if strings.HasSuffix(strings.ToLower(word), "o") {
				i++ // the option's name
			}
		case inline:
			return p.judgeScript(word, depth+1), true
		case strings.Contains(word, unknown), word == "/dev/stdin":
			return p.opaque(), false
		default:
			return Decision{}, false // a file, like any other program
		}
	}
	return p.opaque(), false // it reads its commands from its input
}

// spellings are a command without its program's folder, and without the options before a
// subcommand, so that "git push" covers "/usr/bin/git -C app push".
func spellings(words []string) []string {
	program, args := path.Base(words[0]), words[1:]
	forms := []string{strings.Join(append([]string{program}, args...), " ")}
	isOption := func(i int) bool { return i >= 0 && strings.HasPrefix(args[i], "-") }
	for i := 1; i < min(len(args), maxLeadingWords) && (isOption(i-1) || isOption(i-2)); i++ {
		if !strings.Contains(args[i], unknown) {
			forms = append(forms, program+" "+strings.Join(args[i:], " "))
		}
	}
	return forms
}

// mayMatch reports whether the rule covers the command for some value of its unknown parts.
func (r *rule) mayMatch(command string) bool {
	known, _, open := strings.Cut(command, unknown)
	return r.pattern.MatchString(command) || open && (strings.HasPrefix(r.head+" ", known) || r.starred && strings.HasPrefix(known, r.head))
}

// textOf returns a word as its program gets it.
func textOf(parts []syntax.WordPart, quoted bool) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			writeLiteral(&text, part.Value, quoted)
		case *syntax.DblQuoted:
			text.WriteString(textOf(part.Parts, true))
		case *syntax.SglQuoted:
			if part.Dollar && strings.Contains(part.Value, `\`) {
				text.WriteString(unknown)
			} else {
				text.WriteString(part.Value)
			}
		default:
			text.WriteString(unknown)
		}
	}
	return text.String()
}

func writeLiteral(text *strings.Builder, literal string, quoted bool) {
	for i := 0; i < len(literal); i++ {
		switch c := literal[i]; {
		case c == '\\' && i+1 < len(literal) && (!quoted || strings.IndexByte("$`\"\\", literal[i+1]) >= 0):
			i++
			text.WriteByte(literal[i])
		case !quoted && strings.IndexByte("*?[{", c) >= 0 && !slices.Contains([]string{"[", "{}"}, literal):
			text.WriteString(unknown)
		default:
			text.WriteByte(c)
		}
	}
}

func writesFile(r *syntax.Redirect) bool {
	if !strings.Contains(r.Op.String(), ">") {
		return false
	}
	target := textOf(r.Word.Parts, false)
	isDescriptor := r.Op == syntax.DplOut && strings.Trim(target, "0123456789-") == ""
	return !isDescriptor && !slices.Contains([]string{"/dev/null", "/dev/stdout", "/dev/stderr"}, target)
}
