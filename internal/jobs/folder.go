package jobs

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/tidwall/gjson"

	"twa/internal/base/rawjson"
	"twa/internal/host/disk"
)

// Lock makes a folder, and has it for this process alone. Command names who else may have it.
func Lock(dir, command string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("--output-dir: %w", err)
	}
	lock := flock.New(filepath.Join(dir, ".lock"))
	if locked, err := lock.TryLock(); !locked {
		return nil, cmp.Or(err, fmt.Errorf("another twa %s is using %s", command, dir))
	}
	return func() { lock.Close() }, nil
}

// CheckOutput refuses to replace a file that holds something, unless isOurs
// knows its start for that of an earlier output.
func CheckOutput(path string, isOurs func(start string) bool) error {
	info, err := os.Stat(path)
	if err != nil {
		return nil // there is nothing to lose, and writing reports any other fault
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 1<<20))
	if text := strings.TrimSpace(string(start)); err != nil || text == "" || text == "[]" || isOurs(text) {
		return err
	}
	return InTheWay(path)
}

// InTheWay is the error for a file of the user's that has an output's name.
func InTheWay(path string) error {
	return fmt.Errorf("%s would be overwritten, and is not an earlier output of this command: move it, or name another", path)
}

// HasKeys knows a JSON text by its keys. Those of an array's first item start with "0.".
func HasKeys(keys ...string) func(start string) bool {
	return func(start string) bool {
		return strings.ContainsAny(start[:1], "[{") && !slices.ContainsFunc(keys, func(key string) bool { return !gjson.Get(start, key).Exists() })
	}
}

// WriteJSON writes a value for people to read, as WriteFile does.
func WriteJSON(path string, value any) error {
	var data bytes.Buffer
	encoder := rawjson.NewEncoder(&data)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return WriteFile(path, data.Bytes())
}

// WriteFile leaves the old file or the whole new one.
func WriteFile(path string, data []byte) error {
	if err := disk.Put(path, disk.State{Exists: true, Mode: 0o644, Data: string(data)}); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}
