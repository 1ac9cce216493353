package plan

import (
	"cmp"
	"errors"
	"slices"

	"github.com/howdah-project/howdah/dfs"
	"github.com/howdah-project/howdah/driver"
	"github.com/howdah-project/howdah/internal/secret"
	"github.com/howdah-project/howdah/prepare"
)

// Operation is one operation of a <prepare> block or an <fs> action.
type Operation struct {
	Op     prepare.Kind `json:"op"`
	Path   string       `json:"path"`
	Target string       `json:"target,omitempty"`
	// Value is what a chmod, chgrp or setrep sets.
	Value   string `json:"value,omitempty"`
	RunTime bool   `json:"runTime,omitempty"`
	// Effects are as things stand now, before the job has changed anything.
	Effects []driver.Effect `json:"effects,omitempty"`
	// Guard is the rule that would refuse the operation. Error is its reason, or why
	// the operation would fail as things stand.
	Guard prepare.Rule `json:"guard,omitempty"`
	Error string       `json:"error,omitempty"`
}

func operationsOf(forecasts []driver.Forecast, secrets secret.Set) (operations []Operation) {
	var deleted []string
	for _, forecast := range forecasts {
		target, _ := prepare.Destination(forecast.Op)
		op := Operation{
			Op: forecast.Op.Kind(), Path: secrets.Hide(forecast.Op.Subject().Value), Target: secrets.Hide(target.Value),
			Value: secrets.Hide(valueOf(forecast.Op)), RunTime: forecast.Pending,
		}
		refusal, refused := errors.AsType[*prepare.Refusal](forecast.Err)
		if refused {
			op.Guard = refusal.Rule
		}
		if refused || forecast.Err != nil && !isCleared(forecast.Effects, deleted) {
			op.Error, forecast.Effects = secrets.Hide(forecast.Err.Error()), nil
		}
		for _, effect := range forecast.Effects {
			if effect.Op == prepare.KindDelete {
				deleted = append(deleted, effect.Path)
			}
			effect.Path, effect.Target, effect.Trash = secrets.Hide(effect.Path), secrets.Hide(effect.Target), secrets.Hide(effect.Trash)
			op.Effects = append(op.Effects, effect)
		}
		operations = append(operations, op)
	}
	return operations
}

func valueOf(op prepare.Op) string {
	switch op := op.(type) {
	case prepare.Chmod:
		return op.Permissions
	case prepare.Chgrp:
		return op.Group
	case prepare.Setrep:
		return op.Factor
	}
	return ""
}

// isCleared reports whether the block has deleted all that is in the way of effects by then.
func isCleared(effects []driver.Effect, deleted []string) bool {
	return len(effects) == 1 && slices.ContainsFunc(deleted, func(uri string) bool {
		return dfs.Within(cmp.Or(effects[0].Target, effects[0].Path), uri)
	})
}
