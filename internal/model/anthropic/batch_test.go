package anthropic

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"twa/internal/model"
	"twa/internal/model/modeltest"
	"twa/internal/model/transport"
)

// account is a server of batches, and the folder that its clients share.
type account struct {
	*modeltest.Batches
	folder string
}

func newAccount(t *testing.T, answer func(modeltest.Request) modeltest.Reply) account {
	t.Parallel()
	return account{modeltest.ServeBatches(t, answer), t.TempDir()}
}

func (a account) client(gather time.Duration) *BatchClient {
	base, _ := url.Parse(a.URL)
	return &BatchClient{Client: Client{Server: &transport.Server{BaseURL: base, Model: "m"}}, Folder: a.folder, Gather: gather}
}

// files counts those of the queue that have an ending.
func (a account) files(ending string) int {
	found, _ := filepath.Glob(filepath.Join(a.folder, "*", "*"+ending))
	return len(found)
}

func asking(text string) model.Request {
	return model.Request{Messages: []model.Message{{Role: model.User, Text: text}}}
}

func echo(req modeltest.Request) modeltest.Reply { return modeltest.Say(req.Last()) }

func until(condition func() bool) {
	for !condition() {
		time.Sleep(5 * time.Millisecond)
	}
}

// start sends a request that waits for others, and returns what interrupts it and what awaits its end.
func (a account) start(t *testing.T, text string) (interrupt func(), wait func() (model.Reply, error)) {
	ctx, cancel := context.WithCancel(t.Context())
	wait = sync.OnceValues(func() (model.Reply, error) {
		client := a.client(2 * time.Second)
		defer client.Close()
		return client.Complete(ctx, asking(text))
	})
	go func() { _, _ = wait() }()
	return cancel, wait
}

func TestAReplyFromABatch(t *testing.T) {
	usage := model.Usage{Fresh: 1, CacheRead: 2, CacheWrite: 3, Output: 4, Tier: model.Batch}
	a := newAccount(t, func(req modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Text: "so", Reasoning: "signed", Usage: &usage, CutOff: req.N == 1}.And("edit", `{"path":"a"}`)
	})
	a.FailNext(2)
	client := a.client(0)
	got, err := client.Complete(t.Context(), asking("hi"))
	if err != nil || got.Usage != usage || got.Message.Text != "so" || string(got.Message.Calls[0].Args) != `{"path":"a"}` ||
		!strings.Contains(string(got.Message.Native.Data), "signed") {
		t.Fatalf("got %+v, %v", got, err)
	}

	client.lastSent = time.Now().Add(-6 * time.Minute)
	if got, err = client.Complete(t.Context(), asking("hi")); err != nil || got.Message.Calls[0].Broken == "" {
		t.Errorf("a call that was cut off would run: %+v, %v", got, err)
	}
	for i, batch := range a.Created() {
		if hourly := strings.Contains(batch.Requests[0].Body, `"ttl":"1h"`); hourly != (i == 1) {
			t.Errorf("batch %d: %s", i, batch.Requests[0].Body)
		}
	}
	client.Close()
	if left := a.files(".*"); left > 0 {
		t.Errorf("%d files are left in the queue", left)
	}
}

func TestParallelRequestsShareABatchAndNotAFate(t *testing.T) {
	a := newAccount(t, func(req modeltest.Request) modeltest.Reply {
		return map[string]modeltest.Reply{
			"fine": echo(req), "late": modeltest.Expired, "unlucky": {Error: "Overloaded"},
			"long": {Status: 400, Error: "prompt is too long"}, "wrong": {Status: 400, Error: "No such model"},
		}[req.Last()]
	})
	var requests sync.WaitGroup
	for text, kind := range map[string]model.ErrorKind{"late": model.Transient, "unlucky": model.Transient, "long": model.Overflow, "wrong": model.Permanent} {
		requests.Go(func() {
			_, wait := a.start(t, text)
			got, err := wait()
			if _, ok := model.ErrorOfKind(err, kind); !ok || !got.Usage.Zero() {
				t.Errorf("%s: got %+v, %v", text, got, err)
			}
		})
	}
	for range 2 {
		requests.Go(func() {
			_, wait := a.start(t, "fine")
			if got, err := wait(); err != nil || got.Message.Text != "fine" {
				t.Errorf("got %+v, %v", got, err)
			}
		})
	}
	requests.Wait()
	if batches := a.Created(); len(batches) != 1 || len(batches[0].Requests) != 6 {
		t.Errorf("got %+v", batches)
	}
}

func TestABatchIsCancelledWhenNobodyWantsIt(t *testing.T) {
	a := newAccount(t, echo)
	a.Hold(true)
	interruptOne, one := a.start(t, "one")
	interruptTwo, two := a.start(t, "two")
	until(func() bool { return len(a.Created()) == 1 })
	interruptOne()
	if _, err := one(); !errors.Is(err, context.Canceled) || a.Created()[0].Cancelled {
		t.Errorf("after %v, the other's batch is %+v", err, a.Created())
	}
	interruptTwo()
	if _, err := two(); !errors.Is(err, context.Canceled) || !a.Created()[0].Cancelled {
		t.Errorf("after %v, the batch is %+v", err, a.Created())
	}

	a.Hold(false)
	if got, err := a.client(0).Complete(t.Context(), asking("one")); err != nil || got.Message.Text != "one" || len(a.Created()) != 2 {
		t.Errorf("a resume got %+v, %v", got, err)
	}
}

func TestAReplyThatWasPaidForIsTakenOver(t *testing.T) {
	a := newAccount(t, echo)
	a.Hold(true)
	interrupt, one := a.start(t, "one")
	_, two := a.start(t, "two")
	until(func() bool { return len(a.Created()) == 1 })
	interrupt()
	_, _ = one()
	a.Hold(false)
	_, _ = two()
	if got, err := a.client(0).Complete(t.Context(), asking("one")); err != nil || got.Message.Text != "one" || len(a.Created()) != 1 {
		t.Errorf("got %+v, %v, in %d batches", got, err, len(a.Created()))
	}
}

func TestTheRequestOfADeadProcessIsNotSent(t *testing.T) {
	a := newAccount(t, echo)
	_, wait := a.start(t, "alive")
	until(func() bool { return a.files(requestFile) == 1 })
	folders, _ := filepath.Glob(filepath.Join(a.folder, "*"))
	if err := os.WriteFile(filepath.Join(folders[0], "dead-0"+requestFile), []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := wait(); err != nil || len(a.Created()[0].Requests) != 1 || a.files(".*") > 0 {
		t.Errorf("got %v and %+v", err, a.Created())
	}
}

func numbered(req modeltest.Request) modeltest.Reply { return modeltest.Say(fmt.Sprint(req.N)) }

func (a account) ask(t *testing.T, text string) (string, error) {
	client := a.client(0)
	defer client.Close()
	got, err := client.Complete(t.Context(), asking(text))
	return got.Message.Text, err
}

func TestABatchWhoseIDWasLostIsFoundAmongItsLikes(t *testing.T) {
	a := newAccount(t, numbered)
	_, _ = a.ask(t, "same")
	a.LoseNextAnswer(func() {})
	if _, err := a.ask(t, "same"); !mayHaveWorked(err) {
		t.Fatalf("got %v", err)
	}
	_, _ = a.ask(t, "other")
	if got, err := a.ask(t, "same"); got != "1" || len(a.Created()) != 3 || a.files(".*") > 0 {
		t.Errorf("got reply %q and %v, from %d batches", got, err, len(a.Created()))
	}
}

func TestABatchThatNeverArrivedIsSentAgain(t *testing.T) {
	a := newAccount(t, numbered)
	client := a.client(0)
	_, _ = client.Complete(t.Context(), asking("same"))
	ticket := client.answered[0]
	client.Close()
	if err := ticket.queue.record([]string{ticket.name}, &batch{Sent: time.Now().Add(-listDelay), Size: 1}); err != nil {
		t.Fatal(err)
	}
	if got, err := a.ask(t, "same"); got != "1" || a.files(".*") > 0 {
		t.Errorf("got reply %q and %v", got, err)
	}
}

func TestAReplyOutlivesAKillBeforeItIsLogged(t *testing.T) {
	a := newAccount(t, numbered)
	killed := a.client(0)
	_, _ = killed.Complete(t.Context(), asking("same"))
	_ = killed.answered[0].held.Close()
	if got, err := a.ask(t, "same"); got != "0" || len(a.Created()) != 1 {
		t.Errorf("got reply %q and %v", got, err)
	}
}
