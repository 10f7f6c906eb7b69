package controllers

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/controllers/podspec"
	"runwire.dev/runwire/internal/control"
)

// blueprint is a Sandbox with the values of its Secrets: all that a pod is made from.
type blueprint struct {
	sandbox *v1alpha1.Sandbox
	config  control.Sandbox
	// revision differs between blueprints whose pods would differ.
	revision string
	// missing names a Secret or a key that is not there. No pod can be made then.
	missing *trouble
	// sources are the versions of the objects that it was made from.
	sources string
}

func (b *blueprint) key() client.ObjectKey { return client.ObjectKeyFromObject(b.sandbox) }

// blueprints keeps each Sandbox's latest. The cache holds only the metadata of Secrets, so
// their values are read from the API server, once for each change.
type blueprints struct {
	*operator
	latest sync.Map // client.ObjectKey to *blueprint
}

func (bs *blueprints) of(ctx context.Context, sandbox *v1alpha1.Sandbox) (*blueprint, error) {
	names := secretNames(sandbox)
	versions := []string{string(sandbox.UID), fmt.Sprint(sandbox.Generation)}
	for _, name := range names {
		secret, err := bs.secretMetadata(ctx, client.ObjectKey{Namespace: sandbox.Namespace, Name: name})
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		versions = append(versions, secret.ResourceVersion)
	}
	sources := strings.Join(versions, ",")
	if known, ok := bs.latest.Load(client.ObjectKeyFromObject(sandbox)); ok && known.(*blueprint).sources == sources {
		return known.(*blueprint), nil
	}

	reader := &secretReader{sandbox: sandbox.Name, secrets: map[string]*corev1.Secret{}}
	for _, name := range names {
		secret := new(corev1.Secret)
		if err := bs.api.Get(ctx, client.ObjectKey{Namespace: sandbox.Namespace, Name: name}, secret); err == nil {
			reader.secrets[name] = secret
		} else if !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	b := &blueprint{sandbox: sandbox.DeepCopy(), config: reader.resolve(&sandbox.Spec), sources: sources}
	b.missing = reader.missing
	// The hash is keyed, as it is shown in a label and covers passwords.
	hash := hmac.New(sha256.New, bs.Authority.Key("pod revisions"))
	encoder := json.NewEncoder(hash)
	if err := encoder.Encode([]any{b.config, podspec.Pod(sandbox, "", bs.Pods), bs.Pods.NATSURL, bs.Pods.OutboundOf(&sandbox.Spec)}); err != nil {
		return nil, err
	}
	b.revision = hex.EncodeToString(hash.Sum(nil)[:8])
	bs.latest.Store(b.key(), b)
	return b, nil
}

func (bs *blueprints) forget(sandbox client.ObjectKey) { bs.latest.Delete(sandbox) }

func (o *operator) secretMetadata(ctx context.Context, key client.ObjectKey) (*metav1.PartialObjectMetadata, error) {
	secret := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
	return secret, o.client.Get(ctx, key, secret)
}
