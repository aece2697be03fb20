package snapshot

import (
	"path"
	"path/filepath"
	"slices"

	"twa/internal/host/disk"
	"twa/internal/host/listing"
)

// sweep removes from the workspace the temporary files of writes that a kill cut short.
func (s *Store) sweep(files listing.Listing) {
	var folders []string
	for _, name := range slices.Concat(files.Temporary, s.editedByUnendedTurn()) {
		folders = append(folders, filepath.Join(s.root, path.Dir(name)))
	}
	slices.Sort(folders)
	for _, folder := range slices.Compact(folders) {
		disk.Sweep(folder)
	}
}

// editedByUnendedTurn leads into the ignored folders, which no listing enters.
func (s *Store) editedByUnendedTurn() []string {
	turns := ids(s.dir, turnSuffix)
	if len(turns) == 0 {
		return nil
	}
	turn, err := s.turn(turns[0])
	if err != nil || turn.Ended || len(turn.Steps) == 0 {
		return nil
	}
	return []string{history(turn.Steps).last().Path}
}
