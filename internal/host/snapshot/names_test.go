package snapshot

import "testing"

func TestACommandNamesAFileHoweverItIsQuoted(t *testing.T) {
	for file, command := range map[string]string{
		"d/q&a.txt": `sed -i s/a/b/ 'd/q&a.txt'`, "it's.txt": `touch 'it'\''s.txt'`, "copy (1).txt": `rm copy\ \(1\).txt`,
	} {
		if named := namesIn(command); !named(file) || named("a&b.txt") {
			t.Errorf("%s: it should name only %s", command, file)
		}
	}
}
