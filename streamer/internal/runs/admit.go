package runs

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/runlog"
	"runwire.dev/runwire/internal/tenant"
)

// Admit must come before any use of a namespace. It keeps what an earlier one of its name left out of reach.
func (d *Directory) Admit(ctx context.Context, namespace string) (tenant.Tenant, error) {
	var sandboxes v1alpha1.SandboxList
	var witness types.UID
	if d.cache.List(ctx, &sandboxes, client.InNamespace(namespace), client.Limit(1)) == nil && len(sandboxes.Items) > 0 {
		witness = sandboxes.Items[0].UID
	}
	return d.tenants.Admit(ctx, namespace, witness, func(owner runlog.Owner) error {
		if known, err := d.store.IsOwner(ctx, namespace, owner); known || err != nil {
			return err
		}
		// The logs go first, so that none of them is stored again.
		if err := d.log.MoveIn(ctx, namespace, owner); err != nil {
			return err
		}
		return d.store.MoveIn(ctx, namespace, owner)
	})
}
