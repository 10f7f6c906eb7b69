// Package roundtrip measures the least that any operator's start can cost: from creating an
// object to a watch's news of it.
package roundtrip

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Measure times count ConfigMaps, one at a time or all at once.
func Measure(t testing.TB, kube client.WithWatch, namespace string, count int, atOnce bool) []time.Duration {
	t.Helper()
	watch, err := kube.Watch(t.Context(), &corev1.ConfigMapList{}, client.InNamespace(namespace))
	if err != nil {
		t.Fatal(err)
	}
	defer watch.Stop()
	prefix, seen := "bare-"+strings.ToLower(rand.Text()[:6]), map[string]chan time.Time{}
	for i := range count {
		seen[fmt.Sprint(prefix, i)] = make(chan time.Time, 1)
	}
	go func() {
		for e := range watch.ResultChan() {
			if object, ok := e.Object.(*corev1.ConfigMap); ok {
				select {
				case seen[object.Name] <- time.Now():
				default:
				}
			}
		}
	}()
	return Time(count, atOnce, func(i int) time.Duration {
		name, start := fmt.Sprint(prefix, i), time.Now()
		if err := kube.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}); err != nil {
			t.Error(err)
			return 0
		}
		return (<-seen[name]).Sub(start)
	})
}

// pause keeps a measure that is taken alone clear of what the one before it set off.
const pause = 100 * time.Millisecond

// Time takes count measures, one at a time or all at once.
func Time(count int, atOnce bool, measure func(i int) time.Duration) []time.Duration {
	times := make([]time.Duration, count)
	var all sync.WaitGroup
	for i := range count {
		if all.Go(func() { times[i] = measure(i) }); !atOnce {
			all.Wait()
			time.Sleep(pause)
		}
	}
	all.Wait()
	return times
}

// Percentile returns the nearest rank.
func Percentile(times []time.Duration, percent int) time.Duration {
	return slices.Sorted(slices.Values(times))[(len(times)*percent+99)/100-1]
}
