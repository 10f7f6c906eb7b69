package controllers

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"runwire.dev/runwire/api/v1alpha1"
	"runwire.dev/runwire/test/expect"
)

func TestASecretIsReadInAnyEncodingThatHasAMark(t *testing.T) {
	for _, saved := range []string{"ké", "\ufeffké", "\xff\xfek\x00\xe9\x00", "\xfe\xff\x00k\x00\xe9"} {
		reader := secretReader{secrets: map[string]*corev1.Secret{"s": {Data: map[string][]byte{"token": []byte(saved)}}}}
		config := reader.resolve(&v1alpha1.SandboxSpec{
			Harness:   v1alpha1.Harness{APIKey: &v1alpha1.SecretKey{Name: "s", Key: "token"}},
			Workspace: v1alpha1.Workspace{Git: &v1alpha1.Git{URL: "https://example.com/app", SecretName: "s"}},
		})
		expect.Same(t, "the key and the token", []string{config.Harness.APIKey, config.Git.Token}, []string{"ké", "ké"})
	}
}
