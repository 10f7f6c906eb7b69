package kubelet

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func (w *worker) volumeDir(name string) string { return filepath.Join(w.dir, "volumes", name) }

// writeVolumes fills Secret and ConfigMap volumes, once. Any other volume starts empty.
func (w *worker) writeVolumes() error {
	for _, volume := range w.pod.Spec.Volumes {
		var (
			data     map[string][]byte
			items    []corev1.KeyToPath
			optional *bool
			err      error
		)
		if source := volume.Secret; source != nil {
			data, err = w.secretData(source.SecretName)
			items, optional = source.Items, source.Optional
		} else if source := volume.ConfigMap; source != nil {
			data, err = w.configMapData(source.Name)
			items, optional = source.Items, source.Optional
		}
		if err != nil && !isSet(optional) {
			return err
		}
		if len(items) == 0 {
			for key := range data {
				items = append(items, corev1.KeyToPath{Key: key, Path: key})
			}
		}
		for _, item := range items {
			content, ok := data[item.Key]
			if !ok && isSet(optional) {
				continue
			} else if !ok {
				return fmt.Errorf("volume %s: no key %s", volume.Name, item.Key)
			}
			path := filepath.Join(w.volumeDir(volume.Name), item.Path)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *worker) valueFrom(source *corev1.EnvVarSource) (value string, found bool, err error) {
	lookUp := func(kind, name, key string, optional *bool, get func(string) (map[string][]byte, error)) (string, bool, error) {
		data, err := get(name)
		value, found := data[key]
		switch {
		case found || isSet(optional):
			return string(value), found, nil
		case apierrors.IsNotFound(err):
			return "", false, err
		}
		return "", false, fmt.Errorf("couldn't find key %s in %s %s/%s", key, kind, w.pod.Namespace, name)
	}
	if ref := source.SecretKeyRef; ref != nil {
		return lookUp("Secret", ref.Name, ref.Key, ref.Optional, w.secretData)
	}
	if ref := source.ConfigMapKeyRef; ref != nil {
		return lookUp("ConfigMap", ref.Name, ref.Key, ref.Optional, w.configMapData)
	}
	if ref := source.FieldRef; ref != nil {
		return w.fields()[ref.FieldPath], true, nil
	}
	return "", false, errors.New("runwire dev takes a variable only from secretKeyRef, configMapKeyRef or fieldRef")
}

func (w *worker) fields() map[string]string {
	fields := map[string]string{
		"metadata.name": w.pod.Name, "metadata.namespace": w.pod.Namespace, "metadata.uid": string(w.pod.UID),
		"spec.nodeName": nodeName, "spec.serviceAccountName": w.pod.Spec.ServiceAccountName,
		"status.hostIP": nodeIP, "status.hostIPs": nodeIP, "status.podIP": nodeIP, "status.podIPs": nodeIP,
	}
	for key, value := range w.pod.Labels {
		fields["metadata.labels['"+key+"']"] = value
	}
	for key, value := range w.pod.Annotations {
		fields["metadata.annotations['"+key+"']"] = value
	}
	return fields
}

func (w *worker) secretData(name string) (map[string][]byte, error) {
	secret, err := w.secrets.Secrets(w.pod.Namespace).Get(name)
	if err != nil {
		return nil, err
	}
	return secret.Data, nil
}

func (w *worker) configMapData(name string) (map[string][]byte, error) {
	configMap, err := w.configMaps.ConfigMaps(w.pod.Namespace).Get(name)
	if err != nil {
		return nil, err
	}
	data := map[string][]byte{}
	maps.Copy(data, configMap.BinaryData)
	for key, value := range configMap.Data {
		data[key] = []byte(value)
	}
	return data, nil
}

func isSet(flag *bool) bool { return flag != nil && *flag }
