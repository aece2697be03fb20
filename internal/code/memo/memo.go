// Package memo keeps what a model was paid to compute, under a key made of all
// that went into it. A value is written in one step, so processes need no lock.
package memo

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"twa/internal/host/disk"
)

// Store is a folder of values. Without a name it keeps nothing.
type Store string

// Key names the value that comes of the given inputs.
func Key(inputs ...string) string {
	hash := sha256.New()
	for _, input := range inputs {
		fmt.Fprintf(hash, "%d:%s", len(input), input)
	}
	return fmt.Sprintf("%.16x", hash.Sum(nil))
}

// In returns the store of a kind of value under a cache folder, which may be "".
func In(cacheDir, kind string) Store {
	if cacheDir == "" {
		return ""
	}
	return Store(filepath.Join(cacheDir, kind))
}

// Get returns nil for a value that is missing or cannot be read.
func (s Store) Get(key string) []byte {
	if s == "" {
		return nil
	}
	value, err := os.ReadFile(s.path(key))
	if err != nil {
		return nil
	}
	return value
}

// Put stores a value that only the user can read.
func (s Store) Put(key string, value []byte) error {
	if s == "" {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(s.path(key)), 0o700); err != nil {
		return err
	}
	return disk.Put(s.path(key), disk.State{Exists: true, Mode: 0o600, Data: string(value)})
}

func (s Store) path(key string) string { return filepath.Join(string(s), key[:2], key[2:]) }
