// Package conformance tests the wire protocols from outside, as connect and
// retry assemble them: one suite that all must pass, then each one's own dialects.
package conformance
