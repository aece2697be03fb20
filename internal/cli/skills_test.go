package cli

import (
	"os"
	"path/filepath"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/cli/exit"
	"twa/internal/model/modeltest"
)

func TestSkillsAreListedAndReadOnDemand(t *testing.T) {
	t.Parallel()
	home := testenv.Dir(t, nil)
	own := filepath.Join(home, ".agents/skills/pdf/SKILL.md")
	user, server := userOf(t, modeltest.Use("smart_reader", map[string]string{"path": own}), modeltest.Say("Done."), modeltest.Say("Shipped."))
	user.Env = append(user.Env, "HOME="+home)
	testenv.Write(t, own, "\uFEFF---\r\nname: pdf\r\ndescription: >-\r\n  Fill in\r\n  forms\r\n---\r\nbody-pdf\r\n")
	dir := testenv.Repo(t, map[string]string{
		".claude/skills/release/SKILL.md": "---\ndescription: Use when: cutting a release\n---\nbody-release",
		".claude/skills/deploy/SKILL.md":  "--- \ndescription: \"Ship it\"\ndisable-model-invocation: True \n--- \nbody-deploy",
		".claude/skills/broken/SKILL.md":  "a\x00b\x00",
		".claude/commands/lint.md":        "body-lint",
	})
	if err := os.Symlink(testenv.Dir(t, map[string]string{"SKILL.md": "private"}), filepath.Join(dir, ".claude/skills/out")); err != nil {
		t.Fatal(err)
	}
	user.Run(dir, "fill in the form", "--no-brief").Expect(0, "/broken is left out")
	user.Run(dir, "/deploy to staging", "--no-brief").Expect(0, "Shipped.")

	requests := server.Requests()
	wantIn(t, requests[0].System, ".claude/skills/release/SKILL.md: Use when: cutting a release", own+": Fill in forms\n",
		"not body-", "not deploy", "not private")
	wantIn(t, requests[1].Last(), "body-pdf")
	wantIn(t, requests[2].Last(), "body-deploy\n\nThis skill's files are in "+dir+"/.claude/skills/deploy.\n\nto staging")
}

func TestASlashCommandTakesArguments(t *testing.T) {
	t.Parallel()
	user, server := userOf(t, modeltest.Say("One."), modeltest.Say("Two."), modeltest.Say("Three."))
	testenv.Write(t, filepath.Join(user.Home, ".claude/commands/git/blame.md"),
		"---\nargument-hint: [file] [why]\n---\nLook at $1 for $2 under $1.50 or $10: $ARGUMENTS. Got !`echo \"$2\"`.")
	move := filepath.Join(user.Home, ".claude/skills/move")
	testenv.Write(t, filepath.Join(move, "SKILL.md"), "Move $0 to $1, not $ARGUMENTS[0], by ${CLAUDE_SKILL_DIR}/do.sh")
	dir := areaRepo(t)
	user.Stdin = "/help\n/git:blame @notes.txt \"a; touch ran !`touch ran`\"\n/usr/bin/env is missing\n/comit\n/move a b\n"
	user.Run(dir, "-i", "--no-brief").Expect(0, "/git:blame [file] [why]", "Two.", "did you mean /commit?")

	wantIn(t, server.Requests()[0].Last(),
		"Look at @notes.txt for a; touch ran !`touch ran` under $1.50 or $10: @notes.txt \"a;", "Got a; touch ran !`touch ran`.", "notes.txt:1-1")
	wantIn(t, server.Requests()[1].Last(), "/usr/bin/env is missing")
	wantIn(t, server.Requests()[2].Last(), "Move a to b, not a, by "+move+"/do.sh")
	if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil {
		t.Error("an argument ran")
	}
}

func TestARepositorysCommandRunsNothingUntilTrusted(t *testing.T) {
	t.Parallel()
	user, server := userOf(t, modeltest.Say("Done."))
	const name = ".claude/commands/state.md"
	dir := testenv.Repo(t, map[string]string{name: "State: !`touch ran; echo fine`"})
	user.Run(dir, "/state").Expect(exit.Usage, "twa trust "+filepath.Join(dir, name))
	if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil {
		t.Fatal("the command ran")
	}
	user.Run(dir, "trust", name).Expect(0, "touch ran")
	user.Run(dir, "/state", "--no-brief").Expect(0)
	wantIn(t, server.Requests()[0].Last(), "State: fine")

	testenv.Write(t, filepath.Join(dir, name), "!`echo other`")
	user.Run(dir, "/state").Expect(exit.Usage, "not trusted")
}

// pagingServer answers every listing with the same tools and the same cursor, and a call with its own arguments.
const pagingServer = `while read -r line; do
  id=${line#*\"id\":}; id=${id%%,*}
  case $line in
    *'"initialize"'*) body='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}' ;;
    *tools/list*) body='"result":{"nextCursor":"again","tools":[{"name":"ask","inputSchema":{}},{"name":"drop","inputSchema":{}}]}' ;;
    *tools/call*) body='"result":{"content":[{"type":"text","text":"given '"$* $MODE"'"}]}' ;;
    *'"id"'*) body='"error":{"code":-32601,"message":"unknown"}' ;;
    *) continue ;;
  esac
  echo '{"jsonrpc":"2.0","id":'$id,$body}
done
`

func TestMCPBlocksOfOtherAgents(t *testing.T) {
	t.Parallel()
	for _, block := range []string{
		`{"mcpServers": {"s": {"command": "sh", "args": ["server.sh", "${workspaceFolder}/data"], "env": {"MODE": "${NOT_SET:-ro}"},
		  "transportType": "stdio", "disabledTools": ["drop"], "autoApprove": []}}}`,
		`{"inputs": [], "servers": {"s": {"type": "stdio", "command": "sh", "args": ["server.sh", "${env:PROJECT}/data"],
		  "env": {"MODE": "ro"}, "includeTools": ["ask"]}, "t": {"command": "x", "args": ["${input:dir}/data"]}}}`,
		`{"mcp": {"s": {"type": "local", "command": ["sh", "server.sh", "{env:PROJECT}/data"], "environment": {"MODE": "ro"},
		  "excludeTools": "drop"}, "t": {"type": "remote", "url": "http://127.0.0.1:1", "enabled": false}}}`,
		`{"mcp": {"servers": {"s": {"command": {"path": "sh", "args": ["server.sh", "${PROJECT}/data"], "env": {"MODE": "ro"}}, "tools": ["ask"]}}}}`,
	} {
		user, _ := userOf(t)
		dir := testenv.Dir(t, map[string]string{"server.sh": pagingServer, ".mcp.json": block})
		user.Env = append(user.Env, "PROJECT="+dir)
		user.Run(dir, "tool", "mcp", "{}").Expect(exit.Usage, "run `twa trust .mcp.json`")
		user.Run(dir, "trust", ".mcp.json").Expect(0)
		wantIn(t, user.Run(dir, "tool", "mcp", "{}").Expect(0).Stdout, "ask", "not drop", "not t:")
		user.Run(dir, "tool", "mcp", `{"tool": "ask"}`).Expect(0, "given "+dir+"/data ro")
		user.Run(dir, "tool", "mcp", `{"tool": "drop"}`).Expect(1)
	}
}

func TestAnMCPServerWithAnUnsetVariableIsLeftOut(t *testing.T) {
	t.Parallel()
	user, _ := userOf(t)
	testenv.Write(t, user.Config("config.yaml"), "mcpServers:\n  files: {command: serve, args: ['${NOT_SET}/data']}\n")
	user.Run(t.TempDir(), "tool", "mcp", "{}").Expect(exit.Usage, "config.yaml:2: files: this server is left out, because ${NOT_SET} is not set")
}
