package connect

// NoKeyError is a SetupError that a key would mend.
type NoKeyError struct {
	SetupError

	// Variable is where the key belongs. It is empty if no model is chosen either.
	Variable string
}

func (e NoKeyError) Unwrap() error { return e.SetupError }

// Provider is a choice for a user who has no model yet.
type Provider struct {
	Name         string
	KeyVariable  string // empty if it needs no key
	DefaultModel string // empty if there is none
}

// Providers lists those whose address is known.
func Providers() (list []Provider) {
	for _, p := range providers {
		choice := Provider{Name: p.name, DefaultModel: p.defaultModel}
		if !p.keyless {
			choice.KeyVariable = p.keyVariables[0]
		}
		if p.base != "" {
			list = append(list, choice)
		}
	}
	return list
}
