// Package tenant tells a namespace from an earlier one of the same name. All that runwire stores
// is filed under the name, and must not reach whoever gets that name next.
package tenant

import (
	"cmp"
	"context"
	"fmt"
	"strings"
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

// Tenant is one life of a namespace. It is the zero value for one that does not exist.
type Tenant struct {
	UID  types.UID
	Made time.Time
}

// Register looks namespaces up.
type Register struct {
	namespaces core.NamespaceInterface
	// admitted has namespaces by the UID of an object that is in it.
	admitted *lru.Cache[types.UID, Tenant]
	// admitting holds a mutex for each namespace, so that those who come together ask once.
	admitting sync.Map
}

// NewRegister returns a register of the given cluster's namespaces.
func NewRegister(config *rest.Config) (*Register, error) {
	objects, err := core.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	admitted, err := lru.New[types.UID, Tenant](rememberedWitnesses)
	return &Register{namespaces: objects.Namespaces(), admitted: admitted}, err
}

// Admit has moveIn settle who owns the storage of a namespace, if that exists.
//
// A namespace outlasts the objects in it, so once is enough for each witness: the UID of one
// such object, or empty if none is known.
func (r *Register) Admit(ctx context.Context, namespace string, witness types.UID, moveIn func(runlog.Owner) error) (Tenant, error) {
	if known, ok := r.admitted.Get(witness); ok {
		return known, nil
	}
	lock, _ := r.admitting.LoadOrStore(namespace, new(sync.Mutex))
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()
	if known, ok := r.admitted.Get(witness); ok {
		return known, nil
	}

	own, err := r.namespaces.Get(ctx, namespace, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return Tenant{}, nil
	} else if err != nil {
		return Tenant{}, fmt.Errorf("look up the namespace: %w", err)
	}
	system, err := r.namespaces.Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return Tenant{}, fmt.Errorf("look up the cluster's identity: %w", err)
	}
	owner := runlog.Owner{Cluster: string(system.UID), UID: string(own.UID), Line: string(own.UID)}
	inherits := strings.TrimSpace(own.Annotations[v1alpha1.AnnotationInherits])
	if owner.Evicts = inherits == v1alpha1.InheritsNone; !owner.Evicts {
		owner.Line = cmp.Or(inherits, owner.Line)
	}
	found := Tenant{own.UID, own.CreationTimestamp.Time}
	if err = moveIn(owner); err == nil && witness != "" {
		r.admitted.Add(witness, found)
	}
	return found, err
}

// Forget makes each namespace be admitted again.
func (r *Register) Forget() { r.admitted.Purge() }
