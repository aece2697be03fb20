package runner

// LogFormat names what a runner's jobs print, for a command that is stored and
// run later. The names are those of an instance's log_format.
func LogFormat(r Runner) string {
	switch r.(type) {
	case pytest:
		return "pytest"
	case unittest:
		return "unittest"
	case sympy:
		return "sympy"
	case goTest:
		return "go"
	case npm:
		return "javascript"
	case cargo:
		return "cargo"
	case maven:
		return "maven"
	}
	return ""
}
