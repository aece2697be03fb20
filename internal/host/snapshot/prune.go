package snapshot

import (
	"errors"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"twa/internal/host/disk"
)

const (
	day = 24 * time.Hour
	// The rule: a snapshot stays for keepAlways, since a running twa may need it.
	// After that it stays for up to keepAtMost, while it is among the newest
	// keepCount of its workspace and their copies take up to keepBytes.
	keepAlways = day
	keepAtMost = 14 * day
	keepCount  = 100
	keepBytes  = 1 << 30

	prunedFile = "pruned" // its time is that of the last pruning
)

// Prune removes old snapshots of every workspace under dir, with the copies that
// only they need. It does nothing if it ran within the last day or a snapshot is
// being written, so it can be called at every start.
func Prune(dir string, now time.Time) error {
	mark := filepath.Join(dir, prunedFile)
	if info, err := os.Stat(mark); err == nil && now.Sub(info.ModTime()).Abs() < day {
		return nil
	}
	stores, err := os.ReadDir(dir)
	if disk.IsAbsent(err) {
		return nil
	} else if err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	defer lock.Close()
	if locked, err := lock.TryLock(); !locked {
		return err
	}
	var failures []error
	for _, store := range stores {
		if store.IsDir() {
			failures = append(failures, pruneStore(filepath.Join(dir, store.Name()), now))
		}
	}
	return errors.Join(append(failures, writeFile(mark, ""), os.Chtimes(mark, now, now))...)
}

func pruneStore(dir string, now time.Time) error {
	kept, oldest, unneeded, err := selectKept(dir, now)
	if err != nil {
		return err
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	// Lists go before copies, so that an interruption leaves no list without them.
	var failures []error
	for _, file := range slices.Backward(files) {
		suffix := filepath.Ext(file.Name())
		isRecord := slices.Contains([]string{snapshotSuffix, turnSuffix, lockSuffix, rescuedSuffix}, suffix)
		if isRecord && !kept[strings.TrimSuffix(file.Name(), suffix)] || disk.IsTemporary(file.Name()) {
			failures = append(failures, os.RemoveAll(filepath.Join(dir, file.Name())))
		}
	}
	for blob := range unneeded {
		failures = append(failures, os.Remove(filepath.Join(dir, copiesFolder, blob)))
	}
	failures = append(failures, pruneObjects(dir, oldest), os.RemoveAll(filepath.Join(dir, versionsFolder)))
	if len(kept) == 0 {
		failures = append(failures, os.RemoveAll(filepath.Join(dir, gitFolder)))
		disk.RemoveEmptyParents(filepath.Join(dir, copiesFolder, "none"), filepath.Dir(dir))
	}
	return errors.Join(failures...)
}

// selectKept applies the rule. It returns the snapshots that stay, the time of the oldest, and the copies that go.
func selectKept(dir string, now time.Time) (kept map[string]bool, oldest time.Time, unneeded map[string]int64, err error) {
	kept = map[string]bool{}
	unneeded, _ = copiesIn(dir)
	var keptBytes int64
	for _, id := range ids(dir, snapshotSuffix) {
		var m manifest
		if err := readRecord(filepath.Join(dir, id+snapshotSuffix), &m); errors.Is(err, errDamaged) {
			continue
		} else if err != nil {
			return nil, oldest, nil, err
		}
		needs := map[string]bool{}
		for name := range copiesOf(dir, id, m) {
			if size, ok := unneeded[name]; ok && !needs[name] {
				needs[name] = true
				keptBytes += size
			}
		}
		rescued := filepath.Join(dir, id+rescuedSuffix)
		for _, name := range rescuedIn(rescued) {
			keptBytes += stat(rescued, name).Stamp.Size
		}
		if age := now.Sub(m.Taken); age > keepAlways && (age > keepAtMost || len(kept) >= keepCount || keptBytes > keepBytes) {
			break
		}
		kept[id], oldest = true, m.Taken
		for blob := range needs {
			delete(unneeded, blob)
		}
	}
	return kept, oldest, unneeded, nil
}

// copiesOf yields the names of the copies that a snapshot and its turn may need.
func copiesOf(dir, id string, m manifest) iter.Seq[string] {
	var versions []version
	for _, e := range m.Entries {
		versions = append(versions, e.Version)
	}
	var turn Turn
	_ = readRecord(filepath.Join(dir, id+turnSuffix), &turn) // there may be none
	for _, step := range turn.Steps {
		versions = append(versions, step.Before, step.After)
	}
	for _, c := range turn.Changes {
		versions = append(versions, c.Before)
	}
	return func(yield func(string) bool) {
		for _, v := range versions {
			if !yield(v.Blob) || !yield(v.Blob+packedSuffix) {
				return
			}
		}
	}
}
