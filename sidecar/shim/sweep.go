package shim

import (
	"errors"
	"os"
	"syscall"
	"time"
)

// process tells a process from a later one with the same id.
type process struct {
	pid     int
	started int64
}

// descendants lists the shim's living descendants, less the kept ones and theirs.
func (s *server) descendants() ([]process, error) {
	children, err := childrenByParent()
	if err != nil {
		return nil, err
	}
	var found []process
	var visit func(parent int)
	visit = func(parent int) {
		for _, child := range children[parent] {
			if !s.kept[child] {
				found = append(found, child)
				visit(child.pid)
			}
		}
	}
	visit(os.Getpid())
	return found, nil
}

func (s *server) keep() error {
	s.kept = nil
	all, err := s.descendants()
	s.kept = make(map[process]bool, len(all))
	for _, p := range all {
		s.kept[p] = true
	}
	return err
}

// sweep goes on until a look finds nothing, since a process can fork while others are killed.
func (s *server) sweep() error {
	for deadline := time.Now().Add(sweepTimeout); time.Now().Before(deadline); time.Sleep(sweepInterval) {
		victims, err := s.descendants()
		if len(victims) == 0 {
			return err
		}
		for _, p := range victims {
			_ = syscall.Kill(p.pid, syscall.SIGKILL)
		}
	}
	return errors.New("some of the agent's processes did not end when killed")
}
