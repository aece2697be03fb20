package config

// Embeddings names the model of the second ranking. Without a Model there is none.
type Embeddings struct {
	Model, BaseURL, APIKey string
	MaxInputTokens         int
}

// DefaultEmbeddingTokens is the longest text that small embedding models take.
const DefaultEmbeddingTokens = 512

// applyEmbeddings takes a model's id alone, its settings, or false.
func (s *Settings) applyEmbeddings(n node) error {
	s.Embeddings = Embeddings{}
	e := &s.Embeddings
	if n.kind == scalar {
		return parsed(&e.Model, func(text string) (string, error) {
			if on, err := boolean(text); err == nil && !on {
				return "", nil
			}
			return text, CheckModel(text)
		})(n)
	}
	err := fields{
		"model":            parsed(&e.Model, checked(CheckModel)),
		"base_url":         parsed(&e.BaseURL, checked(CheckURL)),
		"api_key":          parsed(&e.APIKey, s.expanded),
		"max_input_tokens": parsed(&e.MaxInputTokens, count),
	}.strict(n)
	if err == nil && e.Model == "" {
		return n.errorf(`embeddings need a "model"`)
	}
	s.noteSecrets("api_key", e.APIKey)
	s.noteSecrets("password", urlPassword(e.BaseURL))
	return err
}
