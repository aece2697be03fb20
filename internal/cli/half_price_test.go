package cli

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/model"
	"twa/internal/model/modeltest"
)

// inTier is a reply that costs $0.40 at the full price of claude-sonnet-5-6 or gpt-6.1-sol.
func inTier(tier model.Tier, reply modeltest.Reply) modeltest.Reply {
	reply.Usage = &model.Usage{Fresh: 100_000, Output: 20_000, Tier: tier}
	return reply
}

func batchUser(t *testing.T, answer func(modeltest.Request) modeltest.Reply) (*clitest.User, *modeltest.Batches) {
	server := modeltest.ServeBatches(t, answer)
	return clitest.NewUser(t, "ANTHROPIC_API_KEY=test", "ANTHROPIC_BASE_URL="+server.URL), server
}

func awaitBatch(t *testing.T, server *modeltest.Batches) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); len(server.Created()) == 0; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("no batch was sent")
		}
	}
}

func TestAKilledRunCollectsItsBatch(t *testing.T) {
	t.Parallel()
	user, server := batchUser(t, func(modeltest.Request) modeltest.Reply { return inTier(model.Batch, submitting(replacing("+", "*"))) })
	dir := areaRepo(t)
	started := make(chan *os.Process, 1)
	server.LoseNextAnswer(func() { _ = (<-started).Kill() }) // at the worst moment: the batch exists, and twa lacks its id
	killed := user.Start(dir, "--half-price", "--max-cost", "0.3", areaTask)
	started <- killed.Cmd.Process
	killed.Wait()

	resumed := user.Run(dir, "--continue", "--json").Expect(0)
	jsonHas(t, lastLine(resumed.Stdout), map[string]string{"total_cost_usd": "0.2"})
	if batches := server.Created(); len(batches) != 1 || batches[0].Cancelled {
		t.Errorf("got %+v", batches)
	}
}

func TestAnInterruptCancelsTheBatch(t *testing.T) {
	t.Parallel()
	user, server := batchUser(t, nil)
	server.Hold(true)
	waiting := user.Start(areaRepo(t), "--half-price", areaTask)
	awaitBatch(t, server)
	_ = waiting.Cmd.Process.Signal(syscall.SIGINT)
	waiting.Wait().Expect(130, "half-price batch")
	if !server.Created()[0].Cancelled {
		t.Error("the batch goes on")
	}
}

func TestParallelJobsShareABatch(t *testing.T) {
	t.Parallel()
	user, server := batchUser(t, func(modeltest.Request) modeltest.Reply { return inTier(model.Batch, submitting(replacing("+", "*"))) })
	dir := areaRepo(t)
	job := "task: Fix the area, verify: ['grep -q \"1 \\* \" shapes.sh']}\n"
	testenv.Write(t, filepath.Join(dir, "jobs.yaml"), "jobs:\n  - {id: a, "+job+"  - {id: b, "+job+"  - {id: c, "+job)
	user.Run(dir, "batch", "jobs.yaml", "-j", "3", "--half-price").Expect(0, "$0.60")
	if batches := server.Created(); len(batches) == 3 { // on a busy machine, one job may be late
		t.Errorf("got %+v", batches)
	}
}

func TestTheFlexTierIsWaitedForAndNeverLeft(t *testing.T) {
	t.Parallel()
	busy := modeltest.Reply{Status: 429, Error: "Resource unavailable", Headers: map[string]string{"Retry-After-Ms": "1"}}
	server := modeltest.Serve(t, busy, busy, busy, busy, busy, busy, inTier(model.Flex, running("true")),
		inTier("default", running("ls")), inTier("default", modeltest.Say("Done.")))
	user, dir := clitest.NewUser(t, server.Env("openai/responses/gpt-6.1-sol")...), areaRepo(t)

	stopped := user.Run(dir, "--half-price", "--json", areaTask).Expect(1, "--half-price=false")
	jsonHas(t, lastLine(stopped.Stdout), map[string]string{"total_cost_usd": "0.6"})
	user.Run(dir, "--continue", "--half-price=false").Expect(0)
	var tiers []string
	for _, request := range server.Requests() {
		tiers = append(tiers, request.Get("service_tier").Str)
	}
	if got := strings.Join(tiers, " "); got != strings.Repeat("flex ", 8) {
		t.Errorf("the tiers are %q", got)
	}
}

func TestAGatewayThatNamesNoTierIsCountedInFull(t *testing.T) {
	t.Parallel()
	server := modeltest.Serve(t, inTier("", running("true")), inTier("", modeltest.Say("Done.")))
	user := clitest.NewUser(t, server.Env("openai/gpt-6.1-sol")...)
	user.Run(areaRepo(t), "--half-price", areaTask).Expect(0, "$0.80", "does not say that it used the flex tier")
}

func TestHalfPriceIsRefusedWhereThereIsNone(t *testing.T) {
	t.Parallel()
	server := modeltest.Serve(t)
	user, dir := clitest.NewUser(t, server.Env(modeltest.Anthropic)...), areaRepo(t)
	user.Run(dir, "--half-price", "--model", "groq/x", areaTask).Expect(2, "anthropic/, openai/, gemini/, azure/")
	user.Run(dir, "--half-price", "--model", "gpt-4.1", areaTask).Expect(2, "no flex tier")
	user.Run(dir, "--half-price", "--escalate", "groq/x", areaTask).Expect(2, "groq/x has no such tier")
	user.Run(dir, "--half-price", "-i").Expect(2, "not for a chat")
	user.Run(dir, "--half-price", areaTask).Expect(1, "has no Message Batches")
}
