package secret

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"twa/internal/base/lists"
)

func wordsOf(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
}

func endsIn(word string, endings ...string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) })
}

func hasWord(words []string, wanted ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}

// IsName reports whether the name of a variable, header or parameter says that it may
// hold a secret. It goes by words, so max_output_tokens and KEYBOARD_LAYOUT do not.
func IsName(name string) bool {
	words := wordsOf(name)
	// input_cost_per_token, SSH_KEY_FILE and SSH_AUTH_SOCK only mention a secret.
	if hasWord(words, "cost", "file", "path", "sock") {
		return false
	}
	return hasWord(words, "auth", "pass", "pat") || namesCredential(name) || slices.ContainsFunc(words, func(word string) bool {
		return endsIn(word, "key", "token", "secret", "password", "passwd", "passphrase", "credential", "credentials", "cookie")
	})
}

// namesCredential is narrower than IsName: the name must end in what it holds, and a key must say of which kind.
func namesCredential(name string) bool {
	if !lists.AnyIn(strings.ToLower(name), []string{"pass", "pw", "secret", "token", "key", "auth"}) {
		return false
	}
	words := wordsOf(name)
	qualifiers := []string{"data", "base", "b", "value", "prod", "production", "live", "staging", "dev", "old", "new"}
	for len(words) > 1 && slices.Contains(qualifiers, words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	last := words[len(words)-1]
	return last == "auth" || len(words) > 1 && (last == "pass" || last == "pwd" || last == "pw") || endsIn(strings.Join(words, ""),
		"password", "passwd", "passphrase", "secret", "token", "authorization", "apikey", "accesskey", "secretkey",
		"privatekey", "clientkey", "authkey", "signingkey", "encryptionkey", "masterkey", "licensekey", "accountkey", "appkey")
}

// IsVariable reports whether a variable holds a secret. It spares the settings whose
// names only sound secret, such as AUTH_USER_MODEL=accounts.User.
func IsVariable(name, value string) bool {
	if isStandIn(value) || isPath(value) || strings.Contains(value, "://") {
		return false
	}
	if namesCredential(name) {
		return IsName(name)
	}
	words := wordsOf(name)
	return IsName(name) && mixOf(value).alphanumeric() && !hasWord(words, "public", "publishable") &&
		!hasWord(words[len(words)-1:], "name", "user", "host", "domain", "prefix", "algorithm", "type", "model", "version", "ttl")
}

// isStandIn recognises a reference to a value that is kept elsewhere, and a switch.
func isStandIn(value string) bool {
	return len(value) < 4 || hasPrefix(value, "${", "$(", "{{", "<", "%(", Placeholder) ||
		value[0] == '$' && all(value[1:], isWord) && mixOf(value).lower == 0 ||
		slices.Contains([]string{"true", "false", "none", "null"}, strings.ToLower(value))
}

// isPath must tell a path from base 64, which may also start with a slash.
func isPath(value string) bool {
	return hasPrefix(value, "./", "../", "~/") || hasPrefix(value, "/") && (!all(value, isBase64) || !mixOf(value).random())
}

// IsFile reports whether a file's name says that it holds secrets. Source code and
// templates, such as secrets.py and .env.example, do not count.
func IsFile(file string) bool {
	name := strings.ToLower(path.Base(file))
	stem, rest, _ := strings.Cut(strings.TrimPrefix(name, "."), ".")
	switch path.Ext(name) {
	case ".py", ".go", ".js", ".ts", ".md", ".example", ".sample", ".template", ".dist", ".defaults", ".pub":
		return false
	case ".pem", ".key", ".p8", ".ppk", ".tfvars", ".tfstate", ".kubeconfig":
		return true
	}
	if isDotenv(name) || rest == "tfstate.backup" {
		return !lists.AnyIn(name, []string{"example", "sample"})
	}
	extension := rest[strings.LastIndexByte(rest, '.')+1:]
	if !slices.Contains([]string{"", "json", "yaml", "yml", "toml", "ini", "properties", "txt", "csv", "bak"}, extension) ||
		lists.AnyIn(rest, []string{"example", "sample"}) {
		return false
	}
	if (rest == "" || rest == "txt") && stem != "auth" && namesCredential(stem) {
		return true
	}
	stem = strings.ReplaceAll(strings.ReplaceAll(stem, "-", ""), "_", "")
	return hasPrefix(stem, "serviceaccountkey", "clientsecret") || slices.Contains([]string{
		"netrc", "npmrc", "pypirc", "pgpass", "htpasswd", "gitcredentials", "credentials", "secrets", "kubeconfig",
		"idrsa", "iddsa", "idecdsa", "ided25519",
	}, stem)
}

func isDotenv(name string) bool {
	return strings.HasSuffix(name, ".env") || hasPrefix(name, ".env.", ".env-", ".env_", ".env~", ".envrc", ".dev.vars", ".flaskenv")
}

// IsSettings reports whether a file's name says that it holds settings.
func IsSettings(file string) bool {
	file = strings.ToLower(file)
	formats := []string{".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".cnf", ".conf", ".properties"}
	return slices.Contains(formats, path.Ext(file)) ||
		hasWord(wordsOf(file), "config", "conf", "settings", "local", "secret", "secrets", "credentials", "keys")
}
