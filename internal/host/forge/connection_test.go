package forge

import "testing"

func TestTheTokenOfAnOwnInstallationIsNotForThePublicOne(t *testing.T) {
	for _, variable := range []string{"GITLAB_HOST", "GITLAB_URI"} {
		env := map[string]string{variable: "https://gitlab.company.example", "GITLAB_TOKEN": "own"}
		getenv := func(name string) string { return env[name] }
		for host, want := range map[string]string{"gitlab.com": "", "gitlab.company.example": "own"} {
			if got := connect(Find("https://"+host+"/a/b/-/issues/1", getenv)[0], getenv).token; got != want {
				t.Errorf("with %s, %s would get %q", variable, host, got)
			}
		}
	}
}
