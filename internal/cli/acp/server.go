// Package acp lets an editor drive chats through the Agent Client Protocol. Each of
// the protocol's sessions is one run.Chat, with its log, its budget and its undo.
package acp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"twa/internal/base/version"
	"twa/internal/config"
	"twa/internal/model/connect"
	"twa/internal/run"
)

// Load returns the settings for a workspace, and for the run that goes on there if past is not nil.
type Load func(dir string, past *run.Past) (config.Settings, error)

// server implements sdk.Agent.
type server struct {
	load Load
	life context.Context
	// editor waits for the connection, which starts to deliver requests while it is being made.
	editor func() *sdk.AgentSideConnection

	mu       sync.Mutex
	sessions map[sdk.SessionId]*session
}

// Serve answers an editor until it leaves or ctx ends.
func Serve(ctx context.Context, load Load, in io.Reader, out io.Writer) (err error) {
	life, end := context.WithCancel(ctx)
	defer end()
	made := make(chan *sdk.AgentSideConnection, 1)
	s := &server{
		load: load, life: life, sessions: map[sdk.SessionId]*session{},
		editor: sync.OnceValue(func() *sdk.AgentSideConnection { return <-made }),
	}
	made <- sdk.NewAgentSideConnection(s, out, in)
	select {
	case <-s.editor().Done():
	case <-ctx.Done():
	}
	end()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, open := range s.sessions {
		err = errors.Join(err, open.close())
	}
	return errors.Join(err, ctx.Err())
}

func (*server) Initialize(context.Context, sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "twa", Version: version.String()},
		AuthMethods:     []sdk.AuthMethod{},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			PromptCapabilities: sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			McpCapabilities:    sdk.McpCapabilities{Http: true, Sse: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List: &sdk.SessionListCapabilities{}, Close: &sdk.SessionCloseCapabilities{},
			},
		},
	}, nil
}

func (s *server) NewSession(ctx context.Context, request sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	opened, err := s.open(ctx, request.Cwd, request.McpServers, nil)
	if err != nil {
		return sdk.NewSessionResponse{}, err
	}
	return sdk.NewSessionResponse{SessionId: opened.view.id(), Modes: opened.modes()}, nil
}

// LoadSession shows the editor all of an earlier run before it answers.
func (s *server) LoadSession(ctx context.Context, request sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	if err := s.drop(request.SessionId); err != nil {
		return sdk.LoadSessionResponse{}, failure(err)
	}
	past, err := run.FindPast(config.UsableFolders(os.Getenv), string(request.SessionId))
	if err != nil {
		return sdk.LoadSessionResponse{}, invalid("%v", err)
	}
	if dir, _ := filepath.EvalSymlinks(request.Cwd); dir != past.Start.Workspace {
		return sdk.LoadSessionResponse{}, invalid("that conversation belongs to %s", past.Start.Workspace)
	}
	opened, err := s.open(ctx, request.Cwd, request.McpServers, past)
	if err != nil {
		return sdk.LoadSessionResponse{}, err
	}
	return sdk.LoadSessionResponse{Modes: opened.modes()}, nil
}

// An editor drops what it is told of a session before it has the answer that names it.
const answerDelay = 100 * time.Millisecond

func (s *server) open(ctx context.Context, dir string, servers []sdk.McpServer, past *run.Past) (*session, error) {
	if !filepath.IsAbs(dir) {
		return nil, invalid("cwd must be an absolute path")
	}
	settings, err := s.load(dir, past)
	if err != nil {
		return nil, failure(err)
	}
	for _, server := range servers {
		if converted, ok := mcpServer(server); ok {
			settings.AddMCPServer(converted)
		}
	}
	opened, err := openSession(ctx, s.life, s.editor(), run.Options{Settings: settings, Dir: dir, Resume: past})
	if err != nil {
		return nil, failure(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions[opened.view.id()] = opened
	commands := opened.offeredCommands()
	time.AfterFunc(answerDelay, func() { opened.view.send(commands) })
	return opened, nil
}

func mcpServer(server sdk.McpServer) (_ config.MCPServer, ok bool) {
	remote := func(name, url string, headers []sdk.HttpHeader, sse bool) config.MCPServer {
		converted := config.MCPServer{Name: name, URL: url, SSE: sse, Headers: map[string]string{}}
		for _, header := range headers {
			converted.Headers[header.Name] = header.Value
		}
		return converted
	}
	switch {
	case server.Http != nil:
		return remote(server.Http.Name, server.Http.Url, server.Http.Headers, false), true
	case server.Sse != nil:
		return remote(server.Sse.Name, server.Sse.Url, server.Sse.Headers, true), true
	case server.Stdio == nil:
		return config.MCPServer{}, false
	}
	converted := config.MCPServer{Name: server.Stdio.Name, Command: server.Stdio.Command, Args: server.Stdio.Args, Env: map[string]string{}}
	for _, variable := range server.Stdio.Env {
		converted.Env[variable.Name] = variable.Value
	}
	return converted, true
}

func (s *server) find(id sdk.SessionId) (*session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if found := s.sessions[id]; found != nil {
		return found, nil
	}
	return nil, invalid("no session %q is open", id)
}

// drop closes a session, if it is open.
func (s *server) drop(id sdk.SessionId) error {
	s.mu.Lock()
	open := s.sessions[id]
	delete(s.sessions, id)
	s.mu.Unlock()
	if open == nil {
		return nil
	}
	return open.close()
}

func (s *server) Prompt(ctx context.Context, request sdk.PromptRequest) (sdk.PromptResponse, error) {
	found, err := s.find(request.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	reason, err := found.prompt(ctx, request.Prompt)
	return sdk.PromptResponse{StopReason: reason}, failure(err)
}

// Cancel has nothing to do: the SDK ends the context of the session's prompt.
func (*server) Cancel(context.Context, sdk.CancelNotification) error { return nil }

func (s *server) SetSessionMode(_ context.Context, request sdk.SetSessionModeRequest) (sdk.SetSessionModeResponse, error) {
	found, err := s.find(request.SessionId)
	if err == nil {
		err = found.setMode(string(request.ModeId))
	}
	return sdk.SetSessionModeResponse{}, err
}

func (s *server) CloseSession(_ context.Context, request sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	return sdk.CloseSessionResponse{}, failure(s.drop(request.SessionId))
}

const sessionsListed = 100

func (*server) ListSessions(_ context.Context, request sdk.ListSessionsRequest) (sdk.ListSessionsResponse, error) {
	list := sdk.ListSessionsResponse{Sessions: []sdk.SessionInfo{}}
	var root string
	if request.Cwd != nil {
		var err error
		if root, err = filepath.EvalSymlinks(*request.Cwd); err != nil {
			return list, invalid("%v", err)
		}
	}
	for past := range run.History(config.UsableFolders(os.Getenv), root) {
		list.Sessions = append(list.Sessions, sdk.SessionInfo{
			SessionId: sdk.SessionId(past.ID), Cwd: past.Start.Workspace, Title: &past.Subject, UpdatedAt: new(past.Latest.Format(time.RFC3339)),
		})
		if len(list.Sessions) == sessionsListed {
			break
		}
	}
	return list, nil
}

// The SDK requires these methods, which Initialize does not offer.

func (*server) Authenticate(context.Context, sdk.AuthenticateRequest) (none sdk.AuthenticateResponse, _ error) {
	return none, sdk.NewMethodNotFound(sdk.AgentMethodAuthenticate)
}

func (*server) Logout(context.Context, sdk.LogoutRequest) (none sdk.LogoutResponse, _ error) {
	return none, sdk.NewMethodNotFound(sdk.AgentMethodLogout)
}

func (*server) DeleteSession(context.Context, sdk.DeleteSessionRequest) (none sdk.DeleteSessionResponse, _ error) {
	return none, sdk.NewMethodNotFound(sdk.AgentMethodSessionDelete)
}

func (*server) ResumeSession(context.Context, sdk.ResumeSessionRequest) (none sdk.ResumeSessionResponse, _ error) {
	return none, sdk.NewMethodNotFound(sdk.AgentMethodSessionResume)
}

func (*server) SetSessionConfigOption(context.Context, sdk.SetSessionConfigOptionRequest) (none sdk.SetSessionConfigOptionResponse, _ error) {
	return none, sdk.NewMethodNotFound(sdk.AgentMethodSessionSetConfigOption)
}

// invalid and failure put the cause in the error's message, which is all that an editor is sure to show.
func invalid(format string, args ...any) error {
	return sdk.NewRequestError(sdk.NewInvalidParams(nil).Code, fmt.Sprintf(format, args...), nil)
}

func failure(err error) error {
	if err == nil {
		return nil
	}
	kind := sdk.NewInternalError(nil)
	if _, ok := errors.AsType[connect.NoKeyError](err); ok {
		kind = sdk.NewAuthRequired(nil)
	}
	return sdk.NewRequestError(kind.Code, err.Error(), nil)
}
