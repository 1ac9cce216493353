package actions

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/howdah-project/howdah/workflows"
)

// describeShell follows ShellActionExecutor: no shell is involved, the program is
// known by its base name, and every failure has the code 1.
func describeShell(action *workflows.Resolved, p *Program) error {
	shell := action.Body.(*workflows.Shell)
	if shell.Exec == "" {
		return errors.New("<exec> is empty; name a program")
	}
	for _, pair := range shell.Env {
		if name, value, _ := strings.Cut(pair, "="); (name == "" || strings.Trim(value, "=") == "") && !action.Pending {
			return fmt.Errorf("the <env-var> %s has no value; write NAME=value", name)
		}
	}
	p.Exec, p.Args, p.Env, p.FailureCode = path.Base(shell.Exec), shell.Arguments, shell.Env, "1"
	if shell.CaptureOutput {
		p.Capture = CaptureStdout
	}
	return nil
}
