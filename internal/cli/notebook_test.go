package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"twa/internal/base/testenv"
	"twa/internal/model/modeltest"
)

var study = `{
 "cells": [
  {
   "cell_type": "markdown",
   "id": "a",
   "metadata": {},
   "source": "# Prices"
  },
  {
   "cell_type": "code",
   "execution_count": 1,
   "id": "b",
   "metadata": {},
   "outputs": [{"data": {"image/png": "` + strings.Repeat("QUJD", 9000) + `"}}, {"ename": "KeyError", "evalue": "'price'"}],
   "source": [
    "def total(df):\n",
    "    return df.sum()"
   ]
  },
  {
   "cell_type": "code",
   "id": "c",
   "metadata": {},
   "outputs": [],
   "source": ["print(total(df))"]
  }
 ],
 "metadata": {"ratio": 1.50},
 "nbformat": 4,
 "nbformat_minor": 5
}
`

func TestANotebookIsReadAndEditedByCell(t *testing.T) {
	t.Parallel()
	type args = map[string]string
	editing := func(a args) modeltest.Reply { return modeltest.Use("smart_editor", a) }
	user, server := userOf(t,
		modeltest.Use("smart_reader", args{"path": "s.ipynb"}),
		editing(args{"path": "s.ipynb", "old": "total(df)", "new": "x"}),
		editing(args{"path": "s.ipynb::3", "new": "total(df)"}).
			And("smart_editor", args{"path": "s.ipynb::1+", "new": "import pandas\n\n# %% [markdown]\nSum <it>"}).
			And("smart_editor", args{"path": "s.ipynb::2", "command": "delete"}),
		editing(args{"path": "s.ipynb::1", "command": "delete"}).And("smart_editor", args{"path": "new.ipynb", "new": "a = 1\n# %%\nb = 2\n"}),
		modeltest.Say("Done."))
	dir := testenv.Dir(t, map[string]string{"s.ipynb": study})
	user.Run(dir, "tidy up", "--no-brief", "--no-verify").Expect(0)

	requests := server.Requests()
	wantIn(t, requests[1].Last(), "# %% 1 [markdown]\n# Prices\n# %% 2\ndef total(df):\n", "#> [image/png]\n#> KeyError: 'price'", "not QUJD")
	wantIn(t, requests[2].Last(), "old is in cells 2, 3")
	wantIn(t, requests[3].Last(), "you had not seen the current text", "import pandas") // the cells had moved
	for name, want := range map[string]string{
		"s.ipynb":   `[["import pandas"],["Sum <it>"],["def total(df):\n","    return df.sum()"],["total(df)"]]`,
		"new.ipynb": `[["a = 1"],["b = 2"]]`,
	} {
		if got := gjson.Get(testenv.Read(t, filepath.Join(dir, name)), "cells.#.source|@ugly").Raw; got != want {
			t.Errorf("%s has the cells %s", name, got)
		}
	}
	wantIn(t, testenv.Read(t, filepath.Join(dir, "s.ipynb")),
		"QUJD", "  },\n  {\n   \"cell_type\": \"markdown\",\n   \"id\": \"", "\n   ]\n  }\n ],\n \"metadata\": {\"ratio\": 1.50}")
}

func TestAnEditLeavesTheRestOfANotebookAsItWas(t *testing.T) {
	t.Parallel()
	user, _ := userOf(t)
	for _, saved := range []func(string) string{strings.Clone, func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }} {
		dir := testenv.Dir(t, map[string]string{"s.ipynb": saved(study)})
		user.Run(dir, "tool", "smart_editor", `{"path": "s.ipynb", "old": "\"ratio\": 1.50", "new": "ratio"}`).Expect(1, "would break")
		user.Run(dir, "tool", "smart_editor", `{"path": "s.ipynb", "new": "{broken"}`).Expect(1, "not valid JSON")
		user.Run(dir, "tool", "smart_editor", `{"path": "s.ipynb::9", "new": "x"}`).Expect(1, "from 1 to 3")
		user.Run(dir, "tool", "smart_editor", `{"path": "s.ipynb", "old": "df.sum()", "new": "(\n        df[\"é\"])"}`).Expect(0)
		want := strings.Replace(study, `df.sum()"`, `(\n",`+"\n"+`    "        df[\"é\"])"`, 1)
		if got := testenv.Read(t, filepath.Join(dir, "s.ipynb")); got != saved(want) {
			t.Errorf("the notebook is now:\n%s", strings.ReplaceAll(got, "QUJD", ""))
		}
	}
}
