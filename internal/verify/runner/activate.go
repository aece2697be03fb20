package runner

// Activation returns the variables, as NAME=value, that put a command in the project's virtualenv, if it has one.
func (p Project) Activation() []string {
	env := module{p, "."}.virtualEnv()
	if env == "" {
		return nil
	}
	return []string{"VIRTUAL_ENV=" + env, "PATH=" + env + "/bin:" + p.Getenv("PATH")}
}
