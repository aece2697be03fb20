package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"twa/internal/model"
	"twa/internal/runlog"
	"twa/internal/runlog/formats"
	"twa/internal/text/plain"
)

// subject says in a few words what a call is about.
func subject(call model.Call) string {
	what := argument(call, "command", "cmd", "pattern", "query", "url", "input")
	where := argument(call, "path", "file_path", "filename")
	if strings.Count(where, "/") > 3 { // the end of a path says the most
		parts := strings.Split(where, "/")
		where = "…/" + strings.Join(parts[len(parts)-3:], "/")
	}
	return label(cmp.Or(strings.TrimSpace(what+" "+where), gjson.GetBytes(call.Args, "@ugly").Raw))
}

// label makes one short, harmless line of a run's text. It is a copy, so it keeps no large string alive.
func label(text string) string {
	const longest = 120
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return strings.Clone(plain.Visible(strings.Join(strings.Fields(text), " ")))
}

// shortName is what tells a run from others in a table. A log's id can be given to a command.
func shortName(source *formats.Run, taskID string) string {
	name := formats.Title(source.Path)
	switch {
	case source.Index > 0:
		name = cmp.Or(taskID, fmt.Sprintf("%s#%d", name, source.Index))
	case taskID != runlog.DefaultTaskID && !strings.Contains(name, taskID):
		name += " " + taskID
	}
	return label(name)
}
