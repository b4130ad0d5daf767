package watch

import (
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

func TestCallersThatFindAValueStaleShareOneRefresh(t *testing.T) {
	const callers = 16
	kind := cache.NewSharedIndexInformer(nil, &corev1.Pod{}, 0, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
	if err := kind.GetIndexer().Add(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "pod"}}); err != nil {
		t.Fatal(err)
	}
	made := 0
	d := NewDerived(kind, func(string, *int) *int { made++; n := made; return &n }, func(string, *int, *int) {})
	if d.Current("other", nil) != nil || d.Latest("team") != nil || *d.Current("team", nil) != 1 {
		t.Fatalf("%d values were made, want one for the namespace that has an object", made)
	}

	var looked, finished sync.WaitGroup
	looked.Add(callers)
	for range callers {
		all := sync.OnceFunc(func() { looked.Done(); looked.Wait() })
		finished.Go(func() { d.Current("team", func(n *int) bool { all(); return *n > 1 }) })
	}
	if finished.Wait(); made != 2 {
		t.Errorf("%d values were made, want 2", made)
	}
}
