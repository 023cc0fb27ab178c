package tree

import "sync"

// Memo computes a value once for each key. The zero Memo is ready, and safe for concurrent use.
type Memo[K comparable, V any] struct{ entries sync.Map }

// Get returns the key's value, calling compute if nobody has yet.
func (m *Memo[K, V]) Get(key K, compute func() V) V {
	entry, ok := m.entries.Load(key)
	if !ok {
		entry, _ = m.entries.LoadOrStore(key, sync.OnceValue(compute))
	}
	return entry.(func() V)()
}

// Has reports whether Get was called with the key.
func (m *Memo[K, V]) Has(key K) bool {
	_, ok := m.entries.Load(key)
	return ok
}

// Derive returns what compute makes of a file, working it out once for each name.
// It must depend on nothing but the file, since a server keeps files from one audit to the next.
func Derive[V any](f *File, name string, compute func(*File) V) V {
	return f.derived.Get(name, func() any { return compute(f) }).(V)
}

// Succeed makes a file that is not shared yet the next version of another.
func (f *File) Succeed(earlier *File) { f.Handover.Store(earlier.Handover.Load()) }
