package local

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// DefaultDir is local mode's folder, unless its user names another.
const DefaultDir = ".runwire"

// Find returns the dev.json of the instance that is running in dir, or nil. One that was left by
// a crash, or came with a cloned repository, does not count.
func Find(dir string) *Access {
	content, err := os.ReadFile(filepath.Join(dir, accessFile))
	access := &Access{}
	if err != nil || json.Unmarshal(content, access) != nil {
		return nil
	}
	lock := flock.New(filepath.Join(dir, lockFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	if free, err := lock.TryRLock(); free || err != nil {
		return nil
	}
	return access
}

// IsKubeconfig reports whether path is the kubeconfig of an instance, whether it runs or not.
func IsKubeconfig(path string) bool {
	_, err := os.Stat(filepath.Join(filepath.Dir(path), lockFile))
	return err == nil && filepath.Base(path) == kubeconfigFile
}
