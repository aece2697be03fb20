package distill

import "strings"

func pytestRules() []rule {
	return []rule{
		{pass, "PASS", `^(?:\[gw\d+\] \[ *\d+%\] )?X?PASS(?:ED)? \S+::|::.* X?PASS(?:ED)?\b`},
		{pass, "SKIPPED", `^SKIPPED |::.* SKIPPED\b`},
		{pass, "XFAIL", `^XFAIL |::.* XFAIL\b`},
		{mention, "FAILED", `^FAILED \S+\.py|^\S+::.* FAILED\b`},
		{mention, "ERROR", `^ERROR \S+\.py\b|^\S+::.* ERROR\b`},
		{noise, "%]", `^(?:\S+ )?[.sxXEFR]* *\[ *\d+%\]$`},
		{summary, " in ", `^=* ?(?:\d+ (?:passed|failed|errors?|skipped|deselected|xfailed|xpassed|warnings?)|no tests ran)\b.* in [\d.]+ ?s`},
		{summary, "!!! ", `^!+ .* !+$`},
		{noise, "=== ", `^=+ (?:test (?:session|process) starts|FAILURES|ERRORS|PASSES|warnings summary.*|short test summary info) =+$`},
		{noise, " -- Python", `^platform `},
		{noise, ": ", `^(?:rootdir|configfile|plugins|cachedir|testpaths): `},
		{noise, "collected ", `^(?:collecting \.\.\. )?collected \d+ items?$`},
		{noise, "_ _ _", `^[_ ]+$`},
		// SymPy heads its failures in the same way.
		{heading, "_ ", `^_+ (?:ERROR (?:at \w+ of|collecting) )?(?:\S+\.py:)?(\S.*?) _+$`},
		{captured, "- Captured ", `^-+ Captured `},
		{cause, "E ", `^E {2,}\S`},
		{detail, "> ", `^> {3,}\S`},
		{frame, ".py:", `^(\S+\.py):\d+:(?: in \S+| [\w.]+| ?)$`},
	}
}

// pytestSections follows the parts of pytest's report, which change what a line
// means: what a passing test printed is noise, and a run of pytest that a test
// printed is not this run.
type pytestSections struct {
	quiet    bool // in a part about passes or warnings
	captured bool // in what a test printed
	nested   int
	inError  bool // the line before began with "E"
}

func (p *pytestSections) adjust(k kind, text string) kind {
	wasError := p.inError
	p.inError = k == cause || wasError && text == "E"
	title := ""
	if strings.HasPrefix(text, "=") {
		title = strings.Trim(text, "= ")
	}
	switch {
	case p.captured && title == "test session starts":
		p.nested++
	case p.nested > 0:
		if k == summary && title != "" {
			p.nested--
		}
	case title != "" && (k == noise || k == summary):
		*p = pytestSections{quiet: title == "PASSES" || strings.HasPrefix(title, "warnings summary")}
		if k == noise {
			return pass
		}
		return k
	case k == summary && !p.captured:
		p.quiet = false
		return k
	case k == heading || k == captured:
		p.captured = k == captured
	}
	switch {
	case p.quiet:
		return noise
	case p.captured:
		return captured
	case k == cause && wasError:
		return detail
	}
	return k
}
