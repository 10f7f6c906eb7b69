package auth

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"
	"golang.org/x/sync/singleflight"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authentication "k8s.io/client-go/kubernetes/typed/authentication/v1"
	authorization "k8s.io/client-go/kubernetes/typed/authorization/v1"
	core "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/internal/certtoken"
	"runwire.dev/runwire/streamer/httpapi"
)

const (
	// reviewLifetime is how long a revoked token or right may still work.
	reviewLifetime = 30 * time.Second
	reviewTimeout  = 10 * time.Second
	cachedReviews  = 10_000
)

// reviews asks the API server. It remembers only a yes, so a new right works at once.
type reviews struct {
	tokens  authentication.TokenReviewInterface
	access  authorization.SubjectAccessReviewInterface
	users   *memo[authenticationv1.UserInfo]
	allowed *memo[struct{}]

	system   core.ConfigMapInterface
	clientCA *memo[[]byte]
}

func newReviews(config *rest.Config) (*reviews, error) {
	tokens, err := authentication.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	access, err := authorization.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	objects, err := core.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &reviews{
		tokens: tokens.TokenReviews(), access: access.SubjectAccessReviews(), system: objects.ConfigMaps(metav1.NamespaceSystem),
		users: newMemo[authenticationv1.UserInfo](), allowed: newMemo[struct{}](), clientCA: newMemo[[]byte](),
	}, nil
}

func (r *reviews) authenticate(ctx context.Context, token string) (authenticationv1.UserInfo, error) {
	if strings.HasPrefix(token, certtoken.Prefix) {
		return r.authenticateCertificate(ctx, token)
	}
	hash := sha256.Sum256([]byte(token))
	return r.users.get(ctx, string(hash[:]), func(ctx context.Context) (user authenticationv1.UserInfo, err error) {
		review, err := r.tokens.Create(ctx, &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
		if err != nil {
			return user, fmt.Errorf("ask Kubernetes about the token: %w", err)
		}
		if !review.Status.Authenticated {
			return user, httpapi.Problemf(http.StatusUnauthorized, "Kubernetes does not accept this token. Make one with: kubectl create token SERVICEACCOUNT")
		}
		return review.Status.User, nil
	})
}

// authorize tries the whole namespace first, so that one review serves all its runs.
func (r *reviews) authorize(ctx context.Context, user authenticationv1.UserInfo, namespace, name string, verb Verb) error {
	if _, ok := r.allowed.cache.Get(accessKey(user, namespace, name, verb)); ok {
		return nil
	}
	err := r.review(ctx, user, namespace, "", verb)
	if err != nil && name != "" {
		return r.review(ctx, user, namespace, name, verb)
	}
	return err
}

func accessKey(user authenticationv1.UserInfo, namespace, name string, verb Verb) string {
	return fmt.Sprintf("%q %q %q %q %q %q %s", user.Username, user.UID, user.Groups, user.Extra, namespace, name, verb)
}

func (r *reviews) review(ctx context.Context, user authenticationv1.UserInfo, namespace, name string, verb Verb) error {
	_, err := r.allowed.get(ctx, accessKey(user, namespace, name, verb), func(ctx context.Context) (none struct{}, err error) {
		spec := authorizationv1.SubjectAccessReviewSpec{
			User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Group: v1alpha1.GroupVersion.Group, Resource: "agentruns", Namespace: namespace, Name: name, Verb: string(verb),
			},
		}
		for key, values := range user.Extra {
			spec.Extra[key] = authorizationv1.ExtraValue(values)
		}
		review, err := r.access.Create(ctx, &authorizationv1.SubjectAccessReview{Spec: spec}, metav1.CreateOptions{})
		if err != nil {
			return none, fmt.Errorf("ask Kubernetes about the caller's rights: %w", err)
		}
		if !review.Status.Allowed {
			return none, httpapi.Problemf(http.StatusForbidden, "%s may not %s agentruns.runwire.dev in namespace %s. Bind a role that allows it.", user.Username, verb, namespace)
		}
		return none, nil
	})
	return err
}

// memo keeps answers for a while, and asks once for all who wait for the same one.
type memo[V any] struct {
	cache  *expirable.LRU[string, V]
	asking singleflight.Group
}

func newMemo[V any]() *memo[V] {
	return &memo[V]{cache: expirable.NewLRU[string, V](cachedReviews, nil, reviewLifetime)}
}

func (m *memo[V]) get(ctx context.Context, key string, ask func(context.Context) (V, error)) (V, error) {
	if value, ok := m.cache.Get(key); ok {
		return value, nil
	}
	answer := <-m.asking.DoChan(key, func() (any, error) {
		// One caller hanging up must not fail the others.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reviewTimeout)
		defer cancel()
		value, err := ask(ctx)
		if err == nil {
			m.cache.Add(key, value)
		}
		return value, err
	})
	return answer.Val.(V), answer.Err
}
