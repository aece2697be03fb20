package secret

import (
	"encoding/base64"
	"strings"
	"testing"
)

// Secrets are put together here, so that no scanner takes these files for a leak.
var (
	noise   = strings.Repeat("Ab1", 12)
	keyLine = strings.Repeat("MIIEv/Q9", 8)
)

func marker(edge string) string { return "-----" + edge + " RSA PRIVATE " + "KEY-----" }

// expand fills in a text in which «» surround what must be hidden.
func expand(text string) (plain, masked string) {
	text = strings.NewReplacer("NOISE", noise, "LINE", keyLine, "BEGIN", marker("BEGIN"), "END", marker("END")).Replace(text)
	for i, part := range strings.Split(strings.ReplaceAll(text, "»", "«"), "«") {
		if plain += part; i%2 == 1 {
			part = Placeholder
		}
		masked += part
	}
	return plain, masked
}

func checkMasks(t *testing.T, m *Masker, texts ...string) {
	t.Helper()
	for _, text := range texts {
		plain, want := expand(text)
		if got := m.Mask(plain); got != want {
			t.Errorf("%q\n got %q", text, got)
		} else if again := m.Mask(got); again != got {
			t.Errorf("%q, masked twice: %q", text, again)
		}
	}
}

func TestShapes(t *testing.T) {
	encodedKey := base64.StdEncoding.EncodeToString([]byte(marker("BEGIN") + "\n" + keyLine))
	checkMasks(t, New(),
		"use «sk-ant-api03-NOISE». «sk-NOISE» -«ghp_NOISE» 12:«hf_NOISE»", `"a\n«sk_live_NOISE»"`, "«AKIA"+"A1A1A1A1A1A1A1A1»",
		"«eyJNOISE.eyJNOISE.NOISE»", "https://«hooks.slack.com/services/T01/B01/NOISE»", "tls.key: «"+encodedKey+"»",
		"postgres://shop:«hunter@2024»@db/shop https://«NOISE»@host/repo.git",
		"-H 'Authorization: Bearer «NOISE»' or Bearer «NOISE»", `{\"client_secret\": \"«NOISE»\"}`, "<password>«NOISE»</password>",
		"export AWS_SECRET_ACCESS_KEY=«/NOISE+x»\nls", "./a/.env:3:DB_PASSWORD=«hunter2024»", "DB_PASS=«correct-horse-battery-staple»",
		"  client-key-data: «NOISE»", `api_key: str = "«NOISE»"`, "//registry/:_authToken=«NOISE»",
		"url?access_token=«NOISE»&page=2", `SECRET_KEY = '«x-(3k$9v!q2)z8#m1w@5e^7r*t4y_u6i0o»'`, `password = "«xK9#mP2$vL5q»"`,
	)
}

func TestPrivateKeysKeepTheirLines(t *testing.T) {
	checkMasks(t, New(),
		"a\nBEGIN\n«LINE»\n«LINE»\n«AbC9==»\nEND\nb",
		"BEGIN\r\nProc-Type: 4,ENCRYPTED\r\n\r\n«LINE»\r\nEND\r\n",
		`{"private_key": "BEGIN\n«LINE»\n«AbC9»\nEND\n", "id": "a"}`,
		"+BEGIN\n+«LINE»\n+«AbC9»\n+END\n", "k.pem:1:BEGIN\nk.pem:2:«LINE»\nk.pem:3:«AbC9»\nk.pem:4:END",
		"  1001\tBEGIN\n  1002\t«LINE»\n  1003\tEND", "BEGIN «LINE» «LINE» «AbC9» END",
		"key = \"BEGIN\\n\" +\n  \"«LINE»\\n\" +\n  \"«AbC9»\\n\" +\n  \"END\"",
		"BEGIN\n«LINE»\n[3 lines left out]\ndone\n",
		"if text.startswith('BEGIN'):\n    raise UnsupportedKeyFormatInThisVersionOfTheProgram\nreturn text\n",
	)
}

func TestOrdinaryTextStays(t *testing.T) {
	const sha = "9410db9683a3f1c2e07b5d4a86c1f0e29b7d3c55"
	checkMasks(t, New(),
		"token = tokens[index1]; api_key = os.environ['KEY_1']", "password=self.password1, token: ${TOKEN_1}",
		"max_tokens=128000000; task-scheduler-configuration sk-learn-0.24-compatibility-notes",
		"http://localhost:8080/a@b redis://:${PASS}@host postgres://user:password@db",
		"commit "+sha+"\ncache_key = '"+sha+"'", `"integrity": "sha512-LINE==", "signature": "NOISE"`,
		`login(password="secret123", token="abc") password='pbkdf2_sha256$30000$NOISE$NOISE='`,
		"API_KEY=your-api-key-goes-here-1 ghp_xxxxxxxxxxxxxxxxxxxxxxxx AKIA"+"IOSFODNN7EXAMPLE hf_hub_download",
		"tests/test_auth.py::test_token_v2_expires_after_3600_seconds PASSED\ntests/auth/token.py:12: AssertionError",
		"--- FAIL: TestToken/refresh_token=expired_2024 (0.00s)", "SECRET_FILE=/run/secrets/db1 TOKEN=$OTHER_TOKEN_1",
		"secret: generateOAuth2ClientSecretV2, auth = HTTP2BasicAuthHandler",
	)
}

func TestLevels(t *testing.T) {
	checkMasks(t, New().Strict(), "postgres://shop:«hunter»@db", "Authorization: Basic «dXNlcjpwYXNz1»", `password="«secret123»"`)
	checkMasks(t, New("known-"+noise).Known(), "test_parse[ghp_NOISE] «known-NOISE»")
}

func TestLearning(t *testing.T) {
	m := New()
	m.LearnFile("app/.env.local", "\ufeffPAY_KEY=pay9-value-of-a-key\r\nPORT=8000\r\nexport DB_PASSWORD='postgres' # dev\r\n"+
		"# OLD_TOKEN=\"an old token, with spaces\"\nAUTH_USER_MODEL=accounts.User2\nDATABASE_URL=postgres://app:hunter@db/app\n"+
		"HOOK=https://host/in/x"+noise+"\nCOMMIT=y"+noise+"\nREDIS_PASSWORD=test_database\nTOKEN_FILE=/run/secrets/token1\n")
	m.LearnFile(".env", "API_SECRET=\"first line of it\nsecond line of it\"\nX_PASS='open\nODBC='User=sa;Password=tiger'\n")
	m.LearnCredentials(".git-credentials", "https://me:shortpw@host")
	m.LearnFile(".env.example", "API_TOKEN=put-the-token-in-this-place")
	m.LearnFile("fixture.py", marker("BEGIN")+"\n"+keyLine+"\n"+marker("END"))
	m.LearnCredentials(".netrc", "machine host login me password netrc-pass-phrase-1")
	m.LearnVariables([]string{"MYSQL_PWD=short", "PWD=/home/user1/project", "DB_PASSWORD_PROD=correct horse battery", "SORT_KEY=created_at_descending"})
	checkMasks(t, m,
		"«pay9-value-of-a-key» «an old token, with spaces» «xNOISE» «LINE» «netrc-pass-phrase-1» «correct horse battery»",
		"DB_PASSWORD=«postgres» {'DB_PASSWORD': '«postgres»'} 3:MYSQL_PWD=«short» SORT_KEY=«created_at_descending» postgres://app:«hunter»@db/app",
		"«first line of it»\n«second line of it» X_PASS=«open» User=sa;Password=«tiger» https://me:«shortpw»@host",
		"PORT=8000 postgres hunter short accounts.User2 yNOISE test_database /run/secrets/token1 /home/user1/project",
		"created_at_descending put-the-token-in-this-place",
	)
}

func TestNames(t *testing.T) {
	for name, want := range map[string]bool{
		"PGPASSWORD": true, "MYSQL_PWD": true, "x-api-key": true, "Authorization": true, "GH_PAT": true,
		"PWD": false, "max_output_tokens": false, "KEYBOARD_LAYOUT": false, "SSH_AUTH_SOCK": false, "": false,
	} {
		if IsName(name) != want {
			t.Errorf("IsName(%q) is %t", name, !want)
		}
	}
	for name, want := range map[string]bool{
		"a/.env": true, ".env.bak": true, "prod.env": true, "serviceAccountKey.json": true, "kubeconfig": true, "id_rsa": true,
		"secrets.yaml": true, "secrets.py": false, ".env.example": false, "id_rsa.pub": false, "docs/credentials.md": false,
	} {
		if IsFile(name) != want {
			t.Errorf("IsFile(%q) is %t", name, !want)
		}
	}
}

func TestLearningFromPlacesAndSettings(t *testing.T) {
	m := New()
	m.LearnFile("config/master.key", "a"+noise+"\n")
	m.LearnFile("db_password.txt", "a-long-passphrase\n")
	m.LearnFile(".pgpass", "db:5432:app:app:pg-word-99\n")
	m.LearnFile("secrets.yaml", "password: password\n")
	m.LearnFile(".env", "ADMIN_PW=sunshine\n")
	m.LearnLogin(".netrc", "machine host login me password hunter")
	m.LearnLogin("settings.xml", "<server><username>builder</username><password>maven</password></server>")
	m.LearnLogin("auth.json", `{"oauth":{"host.com":"b`+noise+`"},"basic":{"password":"composer"}}`)
	m.LearnLogin("config", "BUNDLE_HOST: \"me:bundle-99\"\n:host: Bearer gem-word-1\nregistry=https://host:8080/a1\n")
	m.LearnSettings("db.yml", "password: Summer24!\ntoken: expired\nuser: app12345\n")
	m.LearnSettings("local.py", "PAY_KEY = 'c"+noise+"'\nDB_PASSWORD = 'winter24'\ntoken = settings.TOKEN_V2\n")
	m.LearnSettings("wp-config.php", "define( 'DB_PASSWORD', 'Autumn24!' );")
	checkMasks(t, m,
		"«aNOISE» «bNOISE» «cNOISE» «a-long-passphrase» db:5432:app:app:«pg-word-99» ADMIN_PW=«sunshine» «Summer24!» «Autumn24!»",
		`login me password «hunter» <password>«maven»</password> {"password":"«composer»"} me:«bundle-99» Bearer «gem-word-1»`,
		"DB_PASSWORD = '«winter24»'",
		"f(password=password) token: expired user: app12345 token = settings.TOKEN_V2 builder hunter maven https://host:8080/a1",
	)
}

func TestOnlyAPlaceholderThatWasShownStandsForAValue(t *testing.T) {
	m := New()
	m.Mask("TOKEN=ghp_" + noise)
	m.Recall("earlier: [secret]")
	for text, want := range map[string]bool{
		`TOKEN = "[secret]"`: true, "earlier=[secret]": true, "password=[secret]": false, "grep 'TOKEN [secret]'": false,
	} {
		if m.StandsAsValue(text) != want {
			t.Errorf("%q: got %t", text, !want)
		}
	}
}
