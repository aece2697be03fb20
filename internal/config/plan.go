package config

import (
	"cmp"
	"slices"
	"strings"

	"twa/internal/base/lazy"
)

// Plan is a task graph for the team strategy. Its first role starts.
type Plan struct{ Roles []Role }

// Role is a job in a plan, done in a fresh conversation.
type Role struct {
	Name, Prompt string
	Model        string // empty for the run's own
	Tools        []string
	Sees         []string
	Gives        string
	// Steps bounds the model calls of one turn, and Visits the turns.
	Steps, Visits int
	// Success and Failure each name a role, PlanDone or PlanFail.
	Success, Failure string
}

// The ends of a plan.
const (
	PlanDone = "done"
	PlanFail = "fail"
)

// What a role may be shown besides the task and the others' reports.
const (
	SeesBrief    = "brief"
	SeesSuspects = "suspects"
	SeesPlaces   = "places"
	SeesDiff     = "diff"
	SeesTests    = "tests"
)

// What a role must deliver to succeed.
const (
	GivesReport     = "report"
	GivesReproducer = "reproducer"
	GivesPlaces     = "places"
	GivesEdit       = "edit"
	GivesVerdict    = "verdict"
)

// Next names what follows a turn of the role.
func (r Role) Next(succeeded bool) string {
	if succeeded {
		return r.Success
	}
	return r.Failure
}

// Role returns the role that an edge of the plan names.
func (p Plan) Role(name string) Role {
	return p.Roles[slices.IndexFunc(p.Roles, func(r Role) bool { return r.Name == name })]
}

// ReadPlan reads a plan whose roles may use the given tools. Its errors name the file and the line.
func ReadPlan(path string, tools []string) (Plan, error) {
	text, err := readText(path)
	if err != nil {
		return Plan{}, err
	}
	return ParsePlan(path, text, tools)
}

// ParsePlan is ReadPlan for a text.
func ParsePlan(path, text string, tools []string) (plan Plan, err error) {
	roles, err := parseYAML(path, text)
	if err != nil {
		return plan, err
	}
	if err := (fields{"roles": func(n node) error { roles = n; return noRepeats(n) }}).strict(roles); err != nil {
		return plan, err
	}
	if roles.key == "" || len(roles.children) == 0 {
		return plan, roles.errorf(`a plan needs "roles", with at least one role under it`)
	}
	var targets []string
	for _, n := range roles.children {
		targets = append(targets, n.key)
	}
	targets = append(targets, PlanDone, PlanFail)
	for i, n := range roles.children {
		role, err := parseRole(n, tools, targets)
		if err != nil {
			return plan, err
		}
		role.Success = cmp.Or(role.Success, targets[i+1])
		plan.Roles = append(plan.Roles, role)
	}
	return plan, plan.checkGraph(roles)
}

var roleName = lazy.Regexp(`^\pL[\pL\d_-]*$`)

func parseRole(n node, tools, targets []string) (Role, error) {
	r := Role{Name: n.key, Gives: GivesReport, Steps: 8, Visits: 3, Failure: PlanFail}
	if !roleName().MatchString(n.key) || slices.Contains([]string{PlanDone, PlanFail, "main", "compaction"}, n.key) {
		return r, n.errorf("a role's name is one word, and not done, fail, main or compaction")
	}
	err := fields{
		"prompt":  parsed(&r.Prompt, nonEmpty),
		"model":   parsed(&r.Model, checked(CheckModel)),
		"tools":   texts(&r.Tools, choice(tools...)),
		"sees":    texts(&r.Sees, choice(SeesBrief, SeesSuspects, SeesPlaces, SeesDiff, SeesTests)),
		"gives":   parsed(&r.Gives, choice(GivesReport, GivesReproducer, GivesPlaces, GivesEdit, GivesVerdict)),
		"steps":   parsed(&r.Steps, positive),
		"visits":  parsed(&r.Visits, positive),
		"success": parsed(&r.Success, choice(targets...)),
		"failure": parsed(&r.Failure, choice(targets...)),
	}.strict(n)
	canEdit := slices.ContainsFunc(r.Tools, func(tool string) bool { return tool == "smart_editor" || strings.HasPrefix(tool, "bash") })
	switch {
	case err != nil:
		return r, err
	case r.Prompt == "":
		return r, n.errorf(`a role needs a "prompt"`)
	case r.Gives == GivesEdit && !canEdit:
		return r, n.errorf(`a role that gives an edit needs smart_editor or bash among its "tools"`)
	}
	return r, nil
}

// checkGraph refuses a plan that could only spend and fail.
func (p Plan) checkGraph(roles node) error {
	reached := map[string]bool{}
	var walk func(name string)
	walk = func(name string) {
		seen := reached[name]
		if reached[name] = true; !seen && name != PlanDone && name != PlanFail {
			walk(p.Role(name).Success)
			walk(p.Role(name).Failure)
		}
	}
	walk(p.Roles[0].Name)
	for _, n := range roles.children {
		if !reached[n.key] {
			return n.errorf("no success or failure leads to this role")
		}
	}
	switch {
	case !reached[PlanDone]:
		return roles.errorf("no success or failure leads to done")
	case !slices.ContainsFunc(p.Roles, func(r Role) bool { return r.Gives == GivesEdit }):
		return roles.errorf(`no role has "gives: edit", so no change would be kept`)
	}
	return nil
}
