package batch

import "testing"

func TestOnePackageThatRanATestIsEnough(t *testing.T) {
	const idle = "ok  \tm/a\t0.002s\tcoverage: 0.0% of statements [no tests to run]\n"
	for output, ranNone := range map[string]bool{idle: true, idle + "ok  \tm\t0.002s\tcoverage: [no statements]\n": false} {
		o := outcome{command: "go test -cover -run TestA ./...", output: output, whole: output}
		if _, line := o.unfoundTarget(); (line != "") != ranNone {
			t.Errorf("%q gives %q", output, line)
		}
	}
}
