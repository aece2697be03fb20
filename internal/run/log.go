package run

import (
	"cmp"
	"time"

	"twa/internal/base/version"
	"twa/internal/host/snapshot"
	"twa/internal/model"
	"twa/internal/runlog"
)

func (s *session) startLog(options Options, start runlog.Start) error {
	now := time.Now()
	id := now.Format("20060102-150405-") + shortID()
	if options.Resume != nil {
		id = options.Resume.ID
	} else {
		s.logPath = runlog.Folder(s.settings.Folders.Runs()).Path(id)
		if err := s.log.Create(s.logPath); err != nil {
			return err
		}
	}
	s.log.Append(runlog.Event{Type: runlog.TypeStart, Start: &runlog.Start{
		Format:           runlog.Format,
		Agent:            "twa",
		Version:          version.String(),
		ID:               id,
		RunID:            cmp.Or(options.RunID, runlog.DefaultRunID(now)),
		TaskID:           cmp.Or(options.TaskID, runlog.DefaultTaskID),
		Task:             start.Task,
		Chat:             start.Chat,
		Strategy:         start.Strategy,
		Plan:             start.Plan,
		Workspace:        s.env.Workspace.Root(),
		Model:            s.endpoint.ID,
		BaseURL:          s.endpoint.BaseURL,
		SystemTemplate:   s.settings.System.Text,
		InstanceTemplate: s.settings.InstanceTemplate,
		ModelParams:      s.settings.LLM.Recorded,
		MaxSteps:         s.settings.StepLimit,
		MaxCostUSD:       s.settings.CostLimit,
		TimeoutSeconds:   s.settings.TimeLimit.Seconds(),
		Verify:           s.settings.Verify,
		RequireVerified:  s.settings.RequireVerified,
		NoNetwork:        s.settings.Sandbox.NoNetwork,
		HalfPrice:        s.settings.HalfPrice,
	}})
	for _, warning := range s.settings.Warnings {
		s.log.Notice(warning)
	}
	s.log.Notice(s.env.Warning)
	s.log.Notice(map[model.Tier]string{
		model.Batch: "Each call waits for a half-price batch, which may take up to a day.",
		model.Flex:  "Each call waits its turn in the half-price flex tier.",
	}[s.endpoint.Tier])
	s.env.MCP.Warm()
	if err := snapshot.Prune(s.settings.Folders.Snapshots(), now); err != nil {
		s.log.Notice("Old snapshots could not be removed: " + err.Error())
	}
	return s.log.Err()
}

func (s *session) end(end runlog.End) {
	s.noticeDeadServers()
	s.log.Append(runlog.Event{Type: runlog.TypeEnd, End: &end})
}
