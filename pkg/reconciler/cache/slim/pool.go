package slim

import (
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
)

// tableSize bounds what a table keeps alive after the objects have gone. What is
// common is soon back in a table that was emptied.
const tableSize = 2048

// pool hands out one copy of equal values. They can be shared because nothing changes a cached object.
//
// In Fleet/sleeping, a Revision takes 24 KiB of each controller with it, and 35 KiB without.
type pool struct {
	mu             sync.Mutex
	strings        table[string, string]
	maps           table[digest, map[string]string]
	containerLists table[digest, []corev1.Container]
	statusLists    table[digest, []corev1.ContainerStatus]
}

// digest stands for a value's content.
type digest [sha256.Size]byte

type table[K comparable, V any] map[K]V

// get returns the value that key has, which is first if it had none.
func (t *table[K, V]) get(key K, first func() V) V {
	v, ok := (*t)[key]
	if !ok {
		if *t == nil || len(*t) == tableSize {
			*t = table[K, V]{}
		}
		v = first()
		(*t)[key] = v
	}
	return v
}

func share[S ~string](p *pool, texts ...*S) {
	for _, text := range texts {
		*text = S(p.strings.get(string(*text), func() string { return string(*text) }))
	}
}

// pairs shares labels or annotations: whole if it can, and else their keys.
func (p *pool) pairs(m map[string]string) map[string]string {
	if len(m) == 0 {
		return m
	}
	var content []byte
	for _, key := range slices.Sorted(maps.Keys(m)) {
		content = appendField(appendField(content, key), m[key])
	}
	return p.maps.get(sha256.Sum256(content), func() map[string]string {
		own := make(map[string]string, len(m))
		for key, value := range m {
			share(p, &key)
			own[key] = value
		}
		return own
	})
}

// shareList shares what keep leaves of a list's items.
func shareList[T any, P interface {
	*T
	Marshal() ([]byte, error)
}](t *table[digest, []T], all []T, keep func(P) T) []T {
	if len(all) == 0 {
		return nil
	}
	var content []byte
	kept := make([]T, len(all))
	for i := range all {
		kept[i] = keep(&all[i])
	}
	for i := range kept {
		encoded, err := P(&kept[i]).Marshal()
		if err != nil {
			return kept
		}
		content = appendField(content, encoded)
	}
	return t.get(sha256.Sum256(content), func() []T { return kept })
}

// appendField writes the length first, so that no two sequences of fields give the same bytes.
func appendField[F string | []byte](to []byte, field F) []byte {
	return append(binary.AppendUvarint(to, uint64(len(field))), field...)
}
