package verify

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

func TestTestsCannotAlterTheUsersFiles(t *testing.T) {
	need(t, "pytest")
	const destructive = "import os\ndef test_wipe():\n    assert os.path.getsize('dev.db') > 0\n    open('dev.db', 'w').close()\n" +
		"    os.remove('notes.txt')\n    os.mkdir('made')\n    open(os.environ['CACHE_FILE'], 'w').close()\n"
	b := newFixture(t, with(calcProject, files{".gitignore": "*.db\n", "notes.txt": "mine", "tests/test_wipe.py": destructive}), Options{})
	data := strings.Repeat("x", 2<<20)
	t.Setenv("CACHE_FILE", filepath.Join(b.root, "cache.db"))
	// The test would fail in a copy that its last run had changed.
	b.edit(with(mendedHalf, files{"dev.db": data, "cache.db": "mine", "tests/conftest.py": "# shared\n"}))
	b.expect(passed, "3 existing tests pass", "!test_wipe")
	if testenv.Read(t, filepath.Join(b.root, "dev.db")) != data || testenv.Read(t, filepath.Join(b.root, "cache.db")) != "mine" {
		t.Error("a test wrote to the user's data")
	}
}

func TestTestsGetNoCredentialsOrRemoteAddresses(t *testing.T) {
	need(t, "pytest")
	t.Setenv("SHOP_URL", "postgres://db.example.invalid/shop")
	t.Setenv("SHOP_TOKEN", "dummy")
	t.Setenv("LOCAL_URL", "postgres://localhost/shop")
	const test = "import os\nfrom calc import half\ndef test_half():\n    assert half(3) == 1.5\n" +
		"    assert [name for name in os.environ if name.startswith(('SHOP_', 'LOCAL_URL'))] == ['LOCAL_URL']\n" +
		"    assert open('.env').read() == 'DEBUG=1\\nSTRIPE_KEY=withheld\\n'\n"
	b := newFixture(t, files{"calc.py": calc, "test_calc.py": test, ".gitignore": ".env\n"}, Options{})
	b.edit(with(mendedHalf, files{".env": "DB_HOST=db.example.invalid\nDEBUG=1\nSTRIPE_KEY=dummy-key-1234\n"}))
	b.expect(passed)
}

func TestRiskyVariables(t *testing.T) {
	risky := []string{
		"A_URL=redis://:x@cache.example.invalid:6379/0", "PGHOST=192.0.2.7", "KAFKA_BROKERS=a.invalid:9092", "A_DSN=host=db.invalid user=me",
		"A_JDBC=jdbc:mysql://db.invalid/x", "A_SQL=me:x@tcp(db.invalid:3306)/x", "AWS_SECRET_ACCESS_KEY=x", "PGPASSWORD=x", "SSH_AUTH_SOCK=/a", "KUBECONFIG=/a",
	}
	safe := []string{
		"B_URL=postgres://me:x@127.0.0.1/x", "B_FILE=sqlite:///dev.db", "B_HOST=localhost", "B_ADDR=[::1]:80", "B_SERVER=/run/pg",
		"GOPROXY=https://proxy.invalid", "PIP_INDEX_URL=https://index.invalid", "TOKENIZERS_PARALLELISM=false", "ALLOWED_HOSTS=a.invalid",
	}
	for _, entry := range slices.Concat(risky, safe) {
		if got := len(riskyVariables([]string{entry})) > 0; got != slices.Contains(risky, entry) {
			t.Errorf("%s is dropped: %v", entry, got)
		}
	}
}
