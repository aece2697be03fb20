package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
)

// ErrUnknown says that no batch has a name.
var ErrUnknown = errors.New("no batch is named")

const listFile = "list.json"

// list is what was last submitted under a name.
type list struct {
	Name string  `json:"name"`
	Kind Kind    `json:"kind"`
	Jobs []entry `json:"jobs"`
}

type entry struct {
	ID string `json:"id"`
	// Digest changes when the job is edited, but not when its branch moves on.
	Digest string `json:"digest"`
	Commit string `json:"commit,omitempty"`
}

// workflowID is what keeps a job from running twice: Temporal allows one workflow for each.
func (l list) workflowID(e entry) string { return l.Name + "/" + e.ID + "/" + e.Digest }

func (f *Fleet) saveList(ctx context.Context, l list, queue string) error {
	data, _ := json.Marshal(l) // it holds only texts
	packed := oneFile(listFile, data).pack()
	if len(packed) > maxInputBytes {
		return fmt.Errorf("%d jobs are too many for one name; split them", len(l.Jobs))
	}
	_, err := f.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: l.Name, TaskQueue: queue, WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_TERMINATE_EXISTING,
	}, listWorkflow, packed)
	return err
}

func (f *Fleet) loadList(ctx context.Context, name string) (l list, err error) {
	events := f.temporal.GetWorkflowHistory(ctx, name, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	var first *history.HistoryEvent
	if events.HasNext() {
		first, err = events.Next()
	}
	if isGone(err) {
		return l, fmt.Errorf("%w %s in the namespace %s", ErrUnknown, name, f.server.Namespace)
	} else if err != nil {
		return l, err
	}
	started := first.GetWorkflowExecutionStartedEventAttributes()
	if started.GetWorkflowType().GetName() != listWorkflow {
		return l, fmt.Errorf("%s names a workflow that is no batch", name)
	}
	var packed []byte
	if err := converter.GetDefaultDataConverter().FromPayloads(started.Input, &packed); err != nil {
		return l, err
	}
	unpacked, err := unpack(packed)
	if err == nil {
		err = json.Unmarshal(unpacked[listFile].data, &l)
	}
	return l, err
}

// isGone reports that a workflow does not exist or, for a change to it, has ended.
func isGone(err error) bool { return errors.As(err, new(*serviceerror.NotFound)) }
