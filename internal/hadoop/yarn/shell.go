package yarn

import (
	"fmt"
	"regexp"
)

// LogDir stands for the container's log folder, in a command or an expanded variable.
const LogDir = "<LOG_DIR>"

// A NodeManager replaces its own markers in a container's variables, pastes
// those and the names of its files between double quotes, unescaped, and has
// bash run the result.
var (
	special      = regexp.MustCompile("[$`\"\\\\\\x00-\\x1f\\x7f]|\\{\\{|\\}\\}|<CPS>|<LOG_DIR>|<ADD_OPENS>")
	reference    = regexp.MustCompile(`\$\w+|\$\{\w+\}|\{\{\w+\}\}|<CPS>|<LOG_DIR>|<ADD_OPENS>`)
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	// shellVariable matches the names that make bash run something, or that it will not let be set.
	shellVariable = regexp.MustCompile(`^(BASH.*|ENV|SHELLOPTS|PS4|IFS|E?UID|PPID|RANDOM|SRANDOM|SECONDS|OPTIND|HISTCMD)$`)
)

const specialText = "$ ` \" \\ {{ }} <CPS> <LOG_DIR> <ADD_OPENS> or control characters"

// Literal reports whether text reaches a container unchanged, as a variable's value or a file's name.
func Literal(text string) bool { return !special.MatchString(text) }

func checkVariable(name, value string) error {
	if !variableName.MatchString(name) || shellVariable.MatchString(name) {
		return fmt.Errorf("%w: %q cannot be set in a container's environment, since its shell would interpret the name; choose another", ErrRefused, name)
	}
	if !Literal(value) {
		return fmt.Errorf("%w: the container's shell would interpret the value of %s; write it without %s", ErrRefused, name, specialText)
	}
	return nil
}
