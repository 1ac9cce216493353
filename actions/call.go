package actions

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/prepare"
	"github.com/howdah-project/howdah/workflows"
)

// Routine is a main step that is written in Go, and runs in place of a process.
type Routine struct {
	// Type is the catalog's type whose Run carries it out.
	Type workflows.ActionType `json:"type"`
	// Parameters are the type's own.
	Parameters json.RawMessage `json:"parameters"`
	// Summary says what it does, as a command would, for a plan.
	Summary []string `json:"summary"`
	// Secrets are the values among its parameters that must be masked.
	Secrets []string `json:"secrets,omitempty"`
	// Light has the engine run it with no launcher. It then has no prepare block, no
	// working folder and no logs, and after a crash it is run again.
	Light bool `json:"light,omitempty"`
}

// Call is one run of a [Routine].
type Call struct {
	*Work
	Cluster *Cluster
	// ID is the same for every attempt of the action in one run of its job.
	ID string

	// The rest, but for the two logs, is unset for a light routine.

	// Dir is the working folder.
	Dir string
	// Stdout and Stderr are the attempt's logs, with secrets masked. They are a
	// program's in every way: output is captured, and reporter lines count.
	Stdout, Stderr io.Writer
	// Apply runs a block through the driver, so that guards, trash and history apply to it.
	// It may name what lies in Dir, even in a job that has no other use of the local disk.
	Apply func(ctx context.Context, block prepare.Block) error
	// Env is the environment for a process.
	Env []string
	// Exec runs a process to its end. That and all it starts are killed when it returns,
	// when ctx ends and when the launcher dies.
	Exec func(ctx context.Context, cmd *exec.Cmd) error
	// Patiently calls try until it returns anything but an outage of the cluster.
	Patiently func(ctx context.Context, try func() error) error
}

// Locate reads a Hadoop path as <prepare> does: a relative one lies in the user's home directory.
func (c Call) Locate(written string) (dfs.Path, error) {
	p, err := dfs.ParsePath(written)
	base := c.NameNode
	if err == nil && !p.IsAbs() {
		base, err = c.home(base)
	}
	return p.Qualify(base), err
}

func (c Call) home(nameNode dfs.Path) (dfs.Path, error) {
	fsys, _, err := c.Cluster.Files.Resolve(nameNode.WithName("/user"))
	if err != nil {
		return dfs.Path{}, err
	}
	return nameNode.WithName(fsys.Home()), nil
}

// Run carries out the routine of call's work. Its error is the action's failure; an
// [*Error] gives it a code. Cancelling ctx must end all that the routine has started.
func (c Catalog) Run(ctx context.Context, call Call) error {
	run := c.Types[call.Main.Routine.Type].Run
	if run == nil {
		return fmt.Errorf("this build cannot run %s actions; build howdah and howdah-launcher with the same catalog", call.Main.Routine.Type)
	}
	return run(ctx, call)
}

// FailureOf describes an error of a main step. Without a code of its own it gets [CodeLauncher].
func FailureOf(err error) Failure {
	if _, refused := errors.AsType[*prepare.Refusal](err); refused {
		return Failure{Code: CodeGuard, Message: err.Error(), Final: true}
	}
	return Failure{Code: asError(err, CodeLauncher).Code, Message: err.Error()}
}
