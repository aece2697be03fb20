package terms

import (
	"slices"
	"strings"
	"testing"
)

func TestSpellingsShareTerms(t *testing.T) {
	for _, c := range []struct{ text, part string }{
		{"parseHTTPHeaders", "parsing http header"},
		{"parse_http_header", "ParseHttpHeaders"},
		{"QuerySet", "queryset"},
		{"__init__", "init"},
		{"utf8Decoder", "decode"},
		{"allowedURLs", "url"},
		{"validation", "validates validator validated"},
		{"serializer", "serialization"},
		{"entries mapped", "entry mapping"},
		{"调用get_user时崩溃", "get_user 崩溃"},
		{"Пользователя", "пользователей"},
		{"Http404", "404"},
	} {
		have, want := In(c.text), In(c.part)
		if len(want) == 0 || slices.ContainsFunc(want, func(term Term) bool { return !slices.Contains(have, term) }) {
			t.Errorf("%q lacks a term of %q", c.text, c.part)
		}
	}
}

func TestDifferentWordsStayApart(t *testing.T) {
	for _, pair := range [][2]string{{"user", "use"}, {"class", "clause"}, {"status", "state"}, {"get_user", "get_users_by_id"}} {
		if Of(pair[0])[0] == Of(pair[1])[0] {
			t.Errorf("%q and %q have the same term", pair[0], pair[1])
		}
	}
	if Exact("user") == Of("user")[0] || Exact("user") == Exact("User") {
		t.Error("an exact term is not distinct")
	}
	if got := In("x _ 12345 ... \xff\xfe " + strings.Repeat("QUJD", 40)); len(got) != 0 {
		t.Errorf("noise gave %d terms", len(got))
	}
}

func TestSetIsBounded(t *testing.T) {
	var set Set
	for i := range MaxSet {
		// All of these start at one slot.
		if got := set.Add(Term(1 + i*setSlots)); got != i {
			t.Fatalf("term %d got number %d", i, got)
		}
	}
	if set.Add(2) != -1 || set.Find(2) != -1 || set.Find(1+7*setSlots) != 7 {
		t.Error("a full set took a term or lost one")
	}
}

func FuzzSplitterAgreesWithOf(f *testing.F) {
	f.Add("one_two_three_four_five_six HTTPServer HTTPServer ошибка 崩溃了 a\xffb")
	splitter := NewSplitter()
	f.Fuzz(func(t *testing.T, text string) {
		for start, end := Next([]byte(text), 0); start < end; start, end = Next([]byte(text), end) {
			if word := text[start:end]; !slices.Equal(splitter.Of([]byte(word)), Of(word)) {
				t.Fatalf("terms of %q differ", word)
			}
		}
	})
}
