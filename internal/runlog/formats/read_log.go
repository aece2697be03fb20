package formats

import (
	"github.com/tidwall/gjson"

	"twa/internal/runlog"
)

func isLog(head gjson.Result) bool {
	return head.Get("type").Str == string(runlog.TypeStart) && has(head, "start")
}

func readLog(in *input, out *builder) error {
	for event, err := range runlog.Read(in.r) {
		if err != nil {
			return cutOff(err)
		}
		if in.piece.next(); event.Type == runlog.TypeGrade {
			out.record.Resolved = event.Grade.Resolved
		}
		if out.send(event); out.stopped {
			break
		}
	}
	return nil
}
