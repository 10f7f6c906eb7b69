package credentials_test

import (
	"bytes"
	"sync"
	"testing"

	"k8s.io/client-go/kubernetes"

	"runwire.dev/runwire/internal/controlplane/controlplanetest"
	"runwire.dev/runwire/internal/credentials"
)

func TestReplicasThatStartAtOnceOrLaterShareOneKey(t *testing.T) {
	secrets := kubernetes.NewForConfigOrDie(controlplanetest.Start(t)).CoreV1().Secrets("default")
	keys := make([][]byte, 9)
	ensure := func(i int) {
		authority, err := credentials.Ensure(t.Context(), secrets)
		if err != nil {
			t.Error(err)
			return
		}
		keys[i] = authority.Key("test")
	}
	var replicas sync.WaitGroup
	for i := 1; i < len(keys); i++ {
		replicas.Go(func() { ensure(i) })
	}
	replicas.Wait()
	ensure(0)
	for i, key := range keys {
		if !bytes.Equal(key, keys[0]) {
			t.Errorf("replica %d has a key of its own", i)
		}
	}
}
