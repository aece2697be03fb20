package distill

func cargoRules() []rule {
	return []rule{
		{pass, " ... ignored", `^test `},
		{mention, " ... FAILED", `^test `},
		{heading, " stdout ----", `^---- (.+) stdout ----$`},
		{frame, " panicked at ", `^thread '.* panicked at (\S+):\d+:\d+:$`},
		{message, " panicked at ", `^thread '`},
		{frame, ".rs:", `^\s+at (\S+\.rs):\d+`},
		{noise, "::", `^ +\d+: .*::`},
		{noise, "backtrace", `^stack backtrace:$|^note: .*RUST_BACKTRACE`},
		{pass, "failures:", `^failures:$`},
		{pass, "running ", `^running \d+ tests?$`},
		{summary, "test result: ", `^test result: `},
		{summary, "error: ", `^error: (?:could not compile|test failed|aborting due to)`},
		{summary, "Finished ", `^ +Finished .*target`},
		{noise, " v", `^ +(?:Compiling|Checking|Downloaded|Downloading|Adding|Fresh) \S+ v\d`},
	}
}

// nodeRules cover jest and vitest, and the TAP of node --test.
func nodeRules() []rule {
	return []rule{
		{pass, "✓", `^\s*✓ `},
		{pass, "✔", `^\s*✔ `},
		{pass, "○", `^\s*○ `},
		{pass, "PASS ", `^ ?PASS +\S`},
		{pass, "● Console", `^\s*● Console$`},
		{mention, "✕", `^\s*✕ `},
		{mention, "×", `^\s*× `},
		{heading, "● ", `^\s*● (?:.* › )?(.+)`},
		{heading, " FAIL  ", `^ FAIL  (?:.* > )(.+)|^ FAIL  \S+ \[`},
		{pass, "⎯⎯", `^⎯+`},
		{summary, "Test", `^\s*(?:Tests:?|Test Suites:|Test Files) +\d+ (?:passed|failed|skipped|total)`},
		{noise, "  ", `^\s*(?:Snapshots:|Time:|Start at|Duration)  `},
		{detail, " | ", `^\s*> +\d+ \| `},
		{frame, "at ", `^\s+at (?:.* \()?(\S+):\d+:\d+\)?(?: \{)?$`},
		{frame, "❯ ", `^\s*❯ (?:\S+ )?(\S+):\d+:\d+$`},
		{pass, "ok ", `^\s*ok \d+ `},
		{pass, "# Subtest: ", `^\s*# Subtest: `},
		{noise, "duration_ms", `^(?:#| +) ?duration_ms:? [\d.]+$`},
		{noise, "type: '", `^ +type: '(?:test|suite)'$`},
		{heading, "not ok ", `^\s*not ok \d+ (?:- )?(.*)`},
		{cause, "  error: ", `^\s+error: ['|]`},
		{summary, "# ", `^# (?:tests|pass|fail) \d+$`},
	}
}

func mavenRules() []rule {
	return []rule{
		{pass, "Time elapsed", `Tests run: \d+,.*Time elapsed`},
		{heading, " <<< ", `^(?:\[ERROR\] )?(?:[\w$]+\.)*([\w$]+).* <<< (?:FAILURE|ERROR)!`},
		{summary, "Tests run: ", `Tests run: \d+, Failures`},
		{summary, "BUILD ", `^(?:\[\w+\] )?BUILD (?:SUCCESS|FAIL)`},
		{summary, "Failed to execute goal", `^\[ERROR\] `},
		{diagnostic, "[ERROR] ", `^\[ERROR\] \S+:\[\d+,\d+\] `},
		{mention, "[ERROR]   ", `^\[ERROR\]   \w+[.>]\S+:\d+`},
		{pass, "[ERROR]", `^\[ERROR\] *(?:$|Failures:|Errors:|To see the full|Re-run Maven|For more information|-?>? ?\[Help|Please refer|See )`},
		{pass, "[INFO]", `^\[INFO\]`},
		{noise, "Download", `^Download(?:ing|ed)(?: from \S+)?: `},
		{frame, "\tat ", `^\s+at ([\w.$/<>]+)\(`},
		{cause, "Caused by: ", `^Caused by: `},
		{trace, "Exception in thread ", `^Exception in thread "`},
	}
}

// compilerRules cover compilers, type checkers and linters.
func compilerRules() []rule {
	const place = `^\s*[^\s:(]+\.\w+(?::\d+(?::\d+)?(?::| -)|\(\d+,\d+\):) `
	return []rule{
		{warning, "arning", place + `\w*[Ww]arning\b|^warning(?:\[\w+\])?: `},
		{plain, "note: ", place + `note: `},
		{diagnostic, "error", place + `(?:fatal )?error\b|^error(?:\[[\w-]+\])?: `}, // gcc, clang, javac, tsc, mypy, rustc
		{diagnostic, ": ", `^[^\s:]+\.\w+:\d+:\d+: \S`},                             // go, flake8, pylint
		{diagnostic, "undefined reference to", `.`},
		{diagnostic, " ", `^[A-Z]{1,5}\d{3,4} (?:\[\*\] )?[A-Z` + "`" + `]`}, // ruff
		{message, "--> ", `^\s*--> \S+:\d+`},
		{finding, "  error  ", `^\s+\d+:\d+  +error  `}, // eslint
		{noise, "|", `^\s*\|$`},
		{summary, "Found ", `^Found \d+ errors?\b`},
		{summary, " problem", `^✖ \d+ problems?`},
		{summary, " generated.", `^\d+ (?:errors?|warnings?)\b`},
		{summary, "*** ", `^g?make(?:\[\d+\])?: \*\*\* `},
		{message, "Error", `^\s*(?:[\w$]+\.)*\w*Error(?: \[\w+\])?(?::|$)`},
		{message, "Exception", `^\s*(?:[\w$]+\.)*\w*Exception(?::|$)`},
	}
}

// installerRules cover pip, setuptools, npm, apt and go mod.
func installerRules() []rule {
	return []rule{
		{summary, "Successfully installed ", `^Successfully installed `},
		{summary, " package", `^(?:added|removed|changed|up to date, audited|Installed) \d+ packages?\b`},
		{summary, " newly installed", `^\d+ upgraded, `},
		{noise, "Requirement already satisfied", `^\s*Requirement`},
		{noise, "ing ", `^\s*(?:Collecting|Downloading|Obtaining|Uninstalling|Unpacking|Selecting previously|Building wheels? for|Installing collected) `},
		{noise, "Using cached ", `^\s*Using`},
		{noise, "Link requires ", `^\s*Link`},
		{noise, "ing ", `^\s*(?:copying \S+ -> |(?:creating|adding|writing) \S+$|changing mode of |running (?:build|install|egg|bdist|develop)|go: downloading )`},
		{noise, "status 'done'", `finished with`},
		{noise, ": started", `^\s+(?:Installing|Getting|Preparing|Checking|Building) `},
		{noise, "━━", `^\s*━`},
		{noise, "npm ", `^npm (?:warn deprecated|WARN deprecated|notice|http) `},
		{noise, "Setting up ", `^Setting up \S+ \(`},
		{noise, "Get:", `^Get:\d+ `},
	}
}
