package inquiry

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
)

// workersEach is how many workers one namespace may hold. So however many
// inquiries it makes, another's waits behind only that many of its writes.
const workersEach = 2

// turns shares the workers among the namespaces. The zero value is ready for use.
type turns struct {
	mu    sync.Mutex
	lines map[string]*line
}

type line struct {
	working int
	waiting sets.Set[string]
}

// take reports whether an inquiry may be worked on now. If not, a later release hands it back.
func (t *turns) take(namespace, name string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lines == nil {
		t.lines = map[string]*line{}
	}
	l := t.lines[namespace]
	if l == nil {
		l = &line{waiting: sets.New[string]()}
		t.lines[namespace] = l
	}
	if l.working == workersEach {
		l.waiting.Insert(name)
		return false
	}
	l.working++
	l.waiting.Delete(name)
	return true
}

// release ends a turn, and returns an inquiry that waits for one. The caller must queue it.
func (t *turns) release(namespace string) (next string, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	l := t.lines[namespace]
	next, ok = l.waiting.PopAny()
	if l.working--; l.working == 0 && l.waiting.Len() == 0 {
		delete(t.lines, namespace)
	}
	return next, ok
}
