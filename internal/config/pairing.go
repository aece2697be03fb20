package config

import (
	"cmp"
	"maps"
)

// Service is a model and, if the user gave one, its server.
type Service struct{ Model, BaseURL string }

func (s *Settings) service() Service { return Service{s.Model, s.BaseURL} }

// pairKey notes what the key is for, after a source has been applied to the key and service before it.
// A key belongs to the model of its own source, else to that of an earlier one, else to the next that is named.
func (s *Settings) pairKey(key string, service Service, env dotenv) {
	inFile := func(name string) string { return trim(env.variables[name].value) }
	switch {
	case s.APIKey == "" || s.APIKey == key && s.KeyFor.Model != "":
	case s.APIKey == key:
		if s.Model != service.Model {
			s.KeyFor = s.service()
		}
	case s.APIKey == inFile(KeyVariable): // the environment is a later source, though it is read with the file
		s.KeyFor = Service{cmp.Or(inFile(ModelVariable), service.Model, s.Model), cmp.Or(inFile(BaseURLVariable), service.BaseURL)}
	case s.APIKey == trim(env.getenv(KeyVariable)) && env.getenv(ModelVariable) == "" && key+inFile(KeyVariable) != "":
		s.KeyFor = Service{} // the configured model has its own key, so this one is for a flag's
	default:
		s.KeyFor = s.service()
	}
}

// pairHeaders is pairKey for the extra headers.
func (s *Settings) pairHeaders(headers map[string]string, service Service, env dotenv) {
	inFile := Service{trim(env.variables[ModelVariable].value), trim(env.variables[BaseURLVariable].value)}
	switch {
	case !maps.Equal(headers, s.LLM.ExtraHeaders), s.Model == s.HeadersFor.Model:
		s.HeadersFor = s.service()
	case s.HeadersFor.Model != "":
	case inFile.Model != "" && s.Model == trim(env.getenv(ModelVariable)): // the environment has overridden the file
		s.HeadersFor = Service{inFile.Model, cmp.Or(inFile.BaseURL, service.BaseURL)}
	default:
		s.HeadersFor = s.service()
	}
}
