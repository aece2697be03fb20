package config

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Efforts lists the levels of reasoning effort.
func Efforts() []string {
	return []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}
}

// Strategies lists the ways to solve a task.
func Strategies() []string {
	return []string{"loop", "pipeline", "search", "explore", "team", "review", "swarm"}
}

// SandboxModes lists the values of Sandbox.Mode.
func SandboxModes() []string { return []string{"on", "off"} }

func oneOf(choices []string) func(string) error {
	return func(text string) error {
		if slices.Contains(choices, text) {
			return nil
		}
		return fmt.Errorf("%q is not one of %s", text, strings.Join(choices, ", "))
	}
}

// CheckModel reports what is wrong with a model's id.
func CheckModel(text string) error {
	if strings.ContainsAny(text, "\r\n") {
		return errors.New("must be on one line")
	}
	return nil
}

// CheckKey reports what is wrong with a key, and never quotes it.
func CheckKey(key string) error {
	for i, r := range []rune(key) {
		if r < ' ' || r > '~' {
			return fmt.Errorf("character %d of the key is %U, which cannot be sent in a header: copy the key again", i+1, r)
		}
	}
	return nil
}

// CheckURL reports what is wrong with a server's address.
func CheckURL(text string) error {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return errors.New("must be a URL that starts with http:// or https://, such as http://localhost:8080/v1")
	}
	return nil
}
