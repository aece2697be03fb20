package commit

import (
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/host/workspace/workspacetest"
	"twa/internal/text/secret"
)

func TestASecretIsFoundInAnArchive(t *testing.T) {
	const key = "Zk29qhW7xP41mmQ8"
	dir := testenv.Repo(t, map[string]string{"settings": lines + lines + lines + key, "other": lines})
	workspacetest.Sh(t, dir, "git archive -o a.tgz HEAD; git archive -o a.zip HEAD; git archive -o other.zip HEAD other")
	for name, want := range map[string]bool{"a.tgz": true, "a.zip": true, "other.zip": false} {
		if got := secretsAdded(secret.New(key), "", testenv.Read(t, dir+"/"+name)); len(got) > 0 != want {
			t.Errorf("%s holds %q", name, got)
		}
	}
}
