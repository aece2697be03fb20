package secret

import (
	"strings"
	"sync"
)

// format is a kind of token that its issuer marks with a prefix.
type format struct {
	prefixes string
	body     func(byte) bool
	least    int                    // of the body's length
	check    func(body string) bool // nil if the prefix is proof enough
}

func formats() []format {
	random := func(body string) bool { return mixOf(body).random() }
	return []format{
		{"sk-ant- sk-proj- sk-or- sk-svcacct- sk-admin-", isDashed, 12, nil},
		{"sk-", isDashed, 20, hasLongWord},
		{"sk_live_ sk_test_ rk_live_ rk_test_ whsec_", isAlnum, 16, nil},
		{"ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", isWord, 20, nil},
		{"glpat- glptt- gldt- glrt- GOCSPX- sq0atp- sq0csp- dckr_pat_ pypi-AgE ATATT3 AGE-SECRET-KEY-1", isDashed, 20, nil},
		{"xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp-", isDashed, 16, nil},
		{"hf_ gsk_ npm_ xai- r8_ pplx- csk- dapi sbp_ lin_api_ ntn_ pul- rubygems_ nvapi-", isAlnum, 30, nil},
		{"shpat_ shpca_ shppa_ shpss_ dop_v1_ doo_v1_ dor_v1_ glsa_ sntryu_ PMAK- AIza", isDashed, 30, nil},
		{"ya29. hvs. hvb. dp.pt. SG.", isDotted, 40, random},
		{"AKIA ASIA", isAlnum, 16, func(body string) bool {
			return len(body) == 16 && mixOf(body).lower == 0 && !strings.HasSuffix(body, "EXAMPLE")
		}},
		{"eyJ", isDotted, 30, func(body string) bool { // a JSON Web Token that has its signature
			_, claims, _ := strings.Cut(body, ".eyJ")
			_, signature, _ := strings.Cut(claims, ".")
			return len(signature) >= 8
		}},
		{"hooks.slack.com/services/ discord.com/api/webhooks/", isToken, 40, random},
		{"LS0tLS1CRUdJTi", isBase64, 60, isEncodedKey},
	}
}

// hasLongWord tells a key from a name such as sk-learn-0.24-compatibility.
func hasLongWord(body string) bool {
	for word := range strings.SplitSeq(body, "-") {
		if len(word) >= 16 && all(word, isAlnum) {
			return true
		}
	}
	return false
}

type prefixed struct {
	prefix string
	format
}

var formatsByInitial = sync.OnceValue(func() (table *[256][]prefixed) {
	table = new([256][]prefixed)
	for _, f := range formats() {
		for prefix := range strings.FieldsSeq(f.prefixes) {
			table[prefix[0]] = append(table[prefix[0]], prefixed{prefix, f})
		}
	}
	return table
})

// tokens finds the formats at the starts of words.
func tokens(text string) (found []span) {
	table := formatsByInitial()
	for i := 0; i < len(text); i++ {
		if !isAlnum(text[i]) {
			continue
		}
		if i > 0 && text[i-1] == '\\' && (text[i] == 'n' || text[i] == 't') { // an escape ends a word
			continue
		}
		end, ok := tokenAt(text, i, table[text[i]])
		if ok {
			found = append(found, span{i, end})
		}
		i = max(end, skip(text, i, isWord)) - 1
	}
	return found
}

// tokenAt also says how far it has read if there is no token, so that nothing is read twice.
func tokenAt(text string, i int, candidates []prefixed) (end int, ok bool) {
	for _, f := range candidates {
		if !strings.HasPrefix(text[i:], f.prefix) {
			continue
		}
		start := i + len(f.prefix)
		body := strings.TrimRight(text[start:skip(text, start, f.body)], ".")
		// Documents write ghp_xxxx or ghp_your_token_here, and programs have names such as hf_hub_download.
		m := mixOf(body)
		issued := m.digits > 0 || m.random() || f.prefix == "AKIA" && strings.Count(body, "X") < 8
		return start + len(body), len(body) >= f.least && issued && (f.check == nil || f.check(body))
	}
	return i, false
}
