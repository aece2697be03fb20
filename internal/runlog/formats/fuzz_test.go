package formats

import (
	"bufio"
	"encoding/json"
	"strings"
	"testing"

	"twa/internal/runlog"
)

func FuzzLog(f *testing.F)        { fuzzParser(f, readLog, "twa.jsonl") }
func FuzzTrajectory(f *testing.F) { fuzzParser(f, readTrajectory, "token-wise-agent.traj.json") }
func FuzzMini(f *testing.F)       { fuzzParser(f, readMini, "mini-1.traj.json", "mini-2.traj.json") }
func FuzzSWEAgent(f *testing.F)   { fuzzParser(f, readSWEAgent, "swe-agent.traj") }
func FuzzOpenHands(f *testing.F)  { fuzzParser(f, readOpenHands, "openhands.jsonl") }
func FuzzCodex(f *testing.F)      { fuzzParser(f, readCodex, "codex.jsonl") }
func FuzzATIF(f *testing.F)       { fuzzParser(f, readATIF, "atif.json") }
func FuzzReAct(f *testing.F)      { fuzzParser(f, readReAct, "react.json") }

func FuzzClaudeCode(f *testing.F) {
	fuzzParser(f, readClaudeCode, "claude-code.jsonl", "claude-code-stream.jsonl")
}

// fuzzParser holds a parser to this: whatever it reads, its events make a log that twa can read back.
func fuzzParser(f *testing.F, parse parser, seeds ...string) {
	for _, name := range seeds {
		f.Add(samples(f)[name])
	}
	f.Fuzz(func(t *testing.T, text string) {
		run := Run{parse: parse, in: &input{piece: &pieceLimit{}, r: bufio.NewReader(strings.NewReader(text)), isList: strings.HasPrefix(text, "[")}}
		var log strings.Builder
		for event := range run.Events {
			if err := json.NewEncoder(&log).Encode(event); err != nil {
				t.Fatal(err)
			}
		}
		for _, err := range runlog.Read(strings.NewReader(log.String())) {
			if err != nil {
				t.Fatal(err)
			}
		}
	})
}

// FuzzDecode covers detection, gzip and Parquet.
func FuzzDecode(f *testing.F) {
	f.Add(parquetTable(f, nil))
	for _, text := range samples(f) {
		f.Add(text)
		f.Add(zipped(text))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if retell(text) == "" {
			t.Error("neither a run nor an error")
		}
	})
}
