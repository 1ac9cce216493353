package el

import "github.com/howdah-project/howdah/prepare"

// Scope is what an expression can name.
type Scope interface {
	// Variable returns a variable's value, or false if there is none.
	Variable(name string) (Value, bool)
	// Function returns a function by its full name, such as "wf:conf". Its error
	// says what to write instead.
	Function(name string) (Function, error)
	// Advice gives the next step for a name that is not a variable. Where the
	// author seems to have meant one name such as a.b or a-b, it is given whole.
	Advice(name string) string
}

// Observer is a [Scope] that also hears of what is odd but not an error.
type Observer interface {
	// Doubt reports a failure in a part that may or may not be evaluated,
	// depending on an unknown value.
	Doubt(*Error)
	// Note reports a result that is Jasper's but is unlikely to be what was meant.
	Note(string)
}

// Function can be called from an expression.
type Function struct {
	Params []Param
	// Call gets one argument for each parameter. It is not called if a [String]
	// or [Filler] argument is unknown; the result is then unknown too.
	Call func(Args) (Value, error)
}

// Param says how an argument is converted.
type Param int

const (
	// Any leaves the value as it is, even if null or unknown.
	Any Param = iota
	// String makes text, and of null, empty text. Empty text has a hole.
	String
	// Filler is a String for which an empty literal is no hole, because writing it
	// is the usual way to remove something.
	Filler
	// Piece is a String that goes into the result as it is. An unknown one is passed
	// as pending text, so that a dry run sees the holes beside it.
	Piece
)

// Args are the converted arguments of a call.
type Args []Value

// Text returns any but an [Any] argument.
func (a Args) Text(i int) prepare.Text { return a[i].(prepare.Text) }

// String returns any but an [Any] argument without its holes.
func (a Args) String(i int) string { return a.Text(i).Value }
