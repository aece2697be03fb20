package testlog

import (
	"reflect"
	"testing"
)

func TestJUnitReadsNestedSuitesUpToACut(t *testing.T) {
	const report = `<?xml version="1.0" encoding="UTF-8"?><testsuites><testsuite name="outer"><testsuite name="inner">
		<testcase classname="A" name="ok" file="a.js"><flakyFailure/><system-out>` + "\x1b[0m\xff" + `</system-out></testcase></testsuite>
		<testcase name="bad"><error message="boom"><![CDATA[ at a < b ]]></error></testcase></testsuite>
		<testcase name="later"><skipped message="slow"/></testcase><testcase name="off" status="disabled"/><testcase name="cut"><fail`
	want := []JUnitCase{
		{Suites: []string{"outer", "inner"}, Class: "A", Name: "ok", File: "a.js", Status: Passed, Output: "[0m\uFFFD"},
		{Suites: []string{"outer"}, Name: "bad", Status: Failed, Reason: "boom", Detail: "at a < b"},
		{Suites: []string{}, Name: "later", Status: Skipped, Reason: "slow"},
		{Suites: []string{}, Name: "off", Status: Skipped},
	}
	if got, err := JUnit([]byte(report)); err == nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAPassDoesNotShareItsNameWithAFailure(t *testing.T) {
	log := Numbered([]Test{{ID: ID{Name: "a"}, Status: Failed}, {ID: ID{Name: "a"}, Status: Passed}})
	if log.Status(ID{Name: "a (2)"}) != Passed {
		t.Errorf("got %+v", log.Tests)
	}
}
