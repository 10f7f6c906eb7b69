package runlog

// Rights are what one NATS user may do. An empty list allows nothing.
type Rights struct {
	Name               string
	Publish, Subscribe []string
	// Respond allows one reply to each request that the user receives.
	Respond bool
	// App puts the user in the apps' account, which has the public subjects and no JetStream.
	App bool
}

// ServiceRights allow everything.
func ServiceRights(name string) Rights {
	return Rights{Name: name, Publish: []string{">"}, Subscribe: []string{">"}}
}

// PodRights allow a pod to take commands and to report, and no more.
func PodRights(pod Pod) Rights {
	return Rights{Name: pod.Name, Publish: []string{pod.reportSubject()}, Subscribe: []string{pod.commandSubject()}}
}

// RunRights allow a sidecar to write one run's log and its thread's files, and to read the
// checkpoint of source. They fit a connection that is named by the run's UID.
func RunRights(run Run, thread, source Thread) Rights {
	return Rights{
		Name: run.Name,
		Publish: []string{
			run.logSubject(),
			lastMessageSubject(logStream(run.Namespace), run.logSubject()),
			thread.chunkSubject("*"),
			lastMessageSubject(threadStream(thread.Namespace), thread.chunkSubject("*")),
			lastMessageSubject(threadStream(source.Namespace), source.chunkSubject("*")),
		},
		Subscribe: []string{inboxPrefix(run.UID) + ".>", liveRoot + run.tokens()},
		Respond:   true,
	}
}

// AppRights allow only subscribing: to every run of a namespace, or with a name, to the runs
// so named.
func AppRights(namespace, runName string) Rights {
	subject := publicRoot + namespace + ".>"
	if runName != "" {
		subject = publicRoot + namespace + "." + runName + ".*"
	}
	return Rights{Name: "app", Subscribe: []string{subject}, App: true}
}
