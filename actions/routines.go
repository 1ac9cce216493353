package actions

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/howdah-project/howdah/workflows"
)

// routineTypes returns the built-in types whose main step is a [Routine]. That of
// email cannot send until [EmailType] gives it the means.
func routineTypes() map[workflows.ActionType]Type {
	return map[workflows.ActionType]Type{
		workflows.TypeEmail: {Describe: describeEmail},
		workflows.TypeGit:   {Describe: describeGit, Run: withBody(runGit)},
		workflows.TypeSSH:   {Describe: describeSSH, Run: withBody(runSSH)},
	}
}

// setRoutine makes routine the program's main step, with body as its parameters.
func (p *Program) setRoutine(routine Routine, body any) (err error) {
	p.Routine = &routine
	p.Routine.Parameters, err = json.Marshal(body)
	return err
}

// withBody hands run the body that setRoutine stored.
func withBody[T any](run func(context.Context, Call, T) error) func(context.Context, Call) error {
	return func(ctx context.Context, call Call) error {
		var body T
		if err := json.Unmarshal(call.Main.Routine.Parameters, &body); err != nil {
			return fmt.Errorf("read the %s action: %w", call.Main.Routine.Type, err)
		}
		return run(ctx, call, body)
	}
}
