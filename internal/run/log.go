package run

import (
	"cmp"
	"time"

	"twa/internal/base/version"
	"twa/internal/host/snapshot"
	"twa/internal/runlog"
)

func (s *Session) startLog(options Options, start runlog.Start) error {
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
	for _, command := range s.settings.Verify {
		start.Verify = append(start.Verify, s.Secrets.Mask(command))
	}
	s.log.Append(runlog.Event{Type: runlog.TypeStart, Start: &runlog.Start{
		Format:           runlog.Format,
		Agent:            "twa",
		Version:          version.String(),
		ID:               id,
		RunID:            cmp.Or(options.RunID, runlog.DefaultRunID(now)),
		TaskID:           cmp.Or(options.TaskID, runlog.DefaultTaskID),
		Task:             s.Secrets.Mask(start.Task),
		Chat:             start.Chat,
		Strategy:         start.Strategy,
		Plan:             start.Plan,
		Workspace:        s.Workspace.Root(),
		Model:            s.endpoint.ID,
		BaseURL:          s.Secrets.Mask(s.endpoint.BaseURL),
		SystemTemplate:   s.Secrets.Mask(s.settings.System.Text),
		InstanceTemplate: s.Secrets.Mask(s.settings.InstanceTemplate),
		ModelParams:      s.settings.LLM.Recorded,
		MaxSteps:         s.settings.StepLimit,
		MaxCostUSD:       s.settings.CostLimit,
		TimeoutSeconds:   s.settings.TimeLimit.Seconds(),
		Verify:           start.Verify,
		NoNetwork:        s.settings.Sandbox.NoNetwork,
	}})
	for _, warning := range s.settings.Warnings {
		s.notice(warning)
	}
	s.notice(s.Warning)
	s.MCP.Warm()
	if err := snapshot.Prune(s.settings.Folders.Snapshots(), now); err != nil {
		s.notice("Old snapshots could not be removed: " + err.Error())
	}
	return s.log.Err()
}

// notice tells the user something, if there is anything to tell.
func (s *Session) notice(text string) {
	if text != "" {
		s.log.Notice(s.Secrets.Mask(text))
	}
}

func (s *Session) waiting(text string) { s.log.Waiting(s.Secrets.Mask(text)) }

func (s *Session) end(end runlog.End) {
	s.noticeDeadServers()
	end.Answer, end.Reason = s.Secrets.Mask(end.Answer), s.Secrets.Mask(end.Reason)
	s.log.Append(runlog.Event{Type: runlog.TypeEnd, End: &end})
}
