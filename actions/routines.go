package actions

import "github.com/howdah-project/howdah/workflows"

// routineTypes returns the built-in types whose main step is a [Routine].
func routineTypes() map[workflows.ActionType]Type { return map[workflows.ActionType]Type{} }
