package index

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"path"
	"path/filepath"
	"sync"

	"twa/internal/code/syntax"
)

const (
	// maxShard bounds each of the 256 folders of parsed files. Small folders are quick to trim.
	maxShard = 1 << 20
	// maxParsedInMemory bounds the text whose parsed form is kept in memory.
	maxParsedInMemory = 16 << 20
	// minStored is the size from which loading a parsed file beats parsing it.
	minStored = 2 << 10
)

// parser parses files, and remembers the results by content, for all workspaces alike.
type parser struct {
	dir string

	mu     sync.Mutex
	parsed map[string]*syntax.File
	size   int
}

func (p *parser) parse(file string, text []byte) *syntax.File {
	key := fmt.Sprintf("%016x%016x", checksum(text), checksum([]byte(build()+path.Ext(file))))
	p.mu.Lock()
	parsed := p.parsed[key]
	p.mu.Unlock()
	if parsed != nil {
		return parsed
	}

	var shard store
	if p.dir != "" && len(text) >= minStored {
		shard = store{filepath.Join(p.dir, key[:2]), maxShard}
	}
	if gob.NewDecoder(bytes.NewReader(shard.read(key))).Decode(&parsed) != nil {
		parsed = syntax.Parse(file, text)
		// A parse that ran out of time may do better when the machine is less busy.
		if encoded := new(bytes.Buffer); shard.dir != "" && parsed.Partial == "" && gob.NewEncoder(encoded).Encode(parsed) == nil {
			shard.write(key, encoded.Bytes())
		}
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.size += len(text); p.parsed == nil || p.size > maxParsedInMemory {
		p.parsed, p.size = map[string]*syntax.File{}, len(text)
	}
	p.parsed[key] = parsed
	return parsed
}
