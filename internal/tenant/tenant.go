// Package tenant tells a namespace from an earlier one of the same name. All that runwire stores
// is filed under the name, and must not reach whoever gets that name next.
package tenant

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	core "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/runlog"
)

const rememberedWitnesses = 1 << 14

// Register looks namespaces up.
type Register struct {
	namespaces core.NamespaceInterface
	// admitted has the time that a namespace was made, by the UID of an object that is in it.
	admitted *lru.Cache[types.UID, time.Time]
	// admitting holds a mutex for each namespace, so that those who come together ask once.
	admitting sync.Map
}

// NewRegister returns a register of the given cluster's namespaces.
func NewRegister(config *rest.Config) (*Register, error) {
	objects, err := core.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	admitted, err := lru.New[types.UID, time.Time](rememberedWitnesses)
	return &Register{namespaces: objects.Namespaces(), admitted: admitted}, err
}

// Admit has moveIn clear the namespace's storage of an earlier owner, and returns when the
// namespace was made. It does nothing for a namespace that does not exist.
//
// A namespace outlasts the objects in it, so once is enough for each witness: the UID of one
// such object, or empty if none is known.
func (r *Register) Admit(ctx context.Context, namespace string, witness types.UID, moveIn func(runlog.Owner) error) (time.Time, error) {
	if made, ok := r.admitted.Get(witness); ok {
		return made, nil
	}
	lock, _ := r.admitting.LoadOrStore(namespace, new(sync.Mutex))
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()
	if made, ok := r.admitted.Get(witness); ok {
		return made, nil
	}

	own, err := r.namespaces.Get(ctx, namespace, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return time.Time{}, nil
	} else if err != nil {
		return time.Time{}, fmt.Errorf("look up the namespace: %w", err)
	}
	system, err := r.namespaces.Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return time.Time{}, fmt.Errorf("look up the cluster's identity: %w", err)
	}
	uid := string(own.UID)
	err = moveIn(runlog.Owner{Cluster: string(system.UID), UID: uid, Line: cmp.Or(own.Annotations[v1alpha1.AnnotationInherits], uid)})
	if err == nil && witness != "" {
		r.admitted.Add(witness, own.CreationTimestamp.Time)
	}
	return own.CreationTimestamp.Time, err
}

// Forget makes each namespace be admitted again.
func (r *Register) Forget() { r.admitted.Purge() }
