package runlog

// PrivateSubjects lists, by name, each subject whose messages runwire stores or acts on.
func PrivateSubjects(run Run, thread Thread, pod Pod) map[string]string {
	return map[string]string{
		"log": run.logSubject(), "open": openRoot + run.tokens(), "ended": endedRoot + run.tokens(), "live": liveRoot + run.tokens(),
		"chunk": thread.chunkSubject("0"), "head": thread.prefix() + "head",
		"command": pod.commandSubject(), "report": pod.reportSubject(),
	}
}

// LastOfLog and LastChunk are the direct gets that a run's credentials need.
func LastOfLog(run Run) string { return lastMessageSubject(logStream(run.Namespace), run.logSubject()) }

func LastChunk(thread Thread) string {
	return lastMessageSubject(threadStream(thread.Namespace), thread.chunkSubject("0"))
}
