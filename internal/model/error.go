package model

import (
	"errors"
	"fmt"
	"time"
)

// The ways in which a model that was reached gives no answer.
var (
	ErrRefused = errors.New("the model refused to answer")
	ErrSilent  = errors.New("the model keeps sending empty replies")
)

// ErrorKind says what can be done about a failed request.
type ErrorKind int

// The kinds of failure.
const (
	Permanent     ErrorKind = iota // sending it again cannot help
	Transient                      // the same request may work later
	Overflow                       // the conversation does not fit the window
	BadParameter                   // the model refuses Error.Parameter
	BadReasoning                   // replayed reasoning was rejected
	OutputLimit                    // the model cannot write as much as was allowed
	MissingField                   // every reply in the history must have Error.Parameter
	WrongProtocol                  // the model takes this request only in the Responses protocol
)

// Error is a failure of a provider, or of the connection to it.
type Error struct {
	Kind    ErrorKind
	URL     string
	Status  int // 0 if no HTTP status applies
	Message string

	RetryAfter time.Duration // the wait that the server asks for, if any
	Parameter  string        // with BadParameter and MissingField
	Window     int           // with Overflow: the window in tokens, if the server names it
	Prompt     int           // with Overflow: the prompt in tokens, if the server names it
	Output     int           // with Overflow: the output limit that was sent; with OutputLimit: the highest allowed
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return fmt.Sprintf("%s: %s", e.URL, e.Message)
	}
	return fmt.Sprintf("%s: HTTP %d: %s", e.URL, e.Status, e.Message)
}

// ErrorOfKind returns the *Error in err's chain if it is of the given kind.
func ErrorOfKind(err error, kind ErrorKind) (*Error, bool) {
	failure, ok := errors.AsType[*Error](err)
	return failure, ok && failure.Kind == kind
}
