// Package shared gives the controllers of a process one value in common,
// through the context that each is constructed with.
package shared

import (
	"context"
	"sync"

	"knative.dev/pkg/injection"
)

// Value is a T that is built when a controller first asks for it.
type Value[T any] struct{ build func(context.Context) *T }

type slot[T any] struct {
	once  sync.Once
	value *T
}

// Register must be called as a package is initialized, as injection requires.
func Register[T any](build func(context.Context) *T) *Value[T] {
	v := &Value[T]{build}
	injection.Default.RegisterInformerFactory(func(ctx context.Context) context.Context {
		return context.WithValue(ctx, v, &slot[T]{})
	})
	return v
}

// Get returns the one T of the process that ctx was set up for.
func (v *Value[T]) Get(ctx context.Context) *T {
	s, _ := ctx.Value(v).(*slot[T])
	s.once.Do(func() { s.value = v.build(ctx) })
	return s.value
}
