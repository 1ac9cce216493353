package coord

import (
	"sync"

	"github.com/howdah-project/howdah/workflows"
)

const (
	coordinatorTail = "output-events? action @name @frequency @start @end @timezone"
	conditionTail   = " @name? @min? @wait?"
	conditions      = "(and|or|combine|data-in:operand)*"
)

var coordinatorDialect = sync.OnceValue(func() *workflows.Dialect {
	return workflows.NewDialect(workflows.KindCoordinator, "0.4", []workflows.Revision{
		{Version: "0.1", Changes: workflows.Table{
			"coordinator-app": "controls? datasets? input-events? " + coordinatorTail,
			"controls":        "timeout? concurrency? execution?",
			"datasets":        "include* (dataset|async-dataset)*",
			"dataset":         "uri-template done-flag? @name=name @frequency @initial-instance @timezone",
			"async-dataset":   "uri-template @name=name @sequence-type @initial-version",
			"input-events":    "data-in+",
			"data-in":         "instance+|start-instance end-instance? @name=name @dataset",
			"output-events":   "data-out+",
			"data-out":        "instance @name=name @dataset",
			"action":          "workflow #sla?",
			"workflow":        "app-path configuration?",
		}},
		{Version: "0.2", Changes: workflows.Table{"controls": "timeout? concurrency? execution? throttle?"}},
		{Version: "0.3"},
		{Version: "0.4", Changes: workflows.Table{
			"coordinator-app": "parameters? controls? datasets? input-events? " + coordinatorTail,
			"data-out":        "instance @name=name @dataset @nocleanup?=boolean",
		}},
		{Version: "0.5", Changes: workflows.Table{
			"coordinator-app": "parameters? controls? datasets? input-events? input-logic? " + coordinatorTail,
			"input-events":    "and?|or?|data-in*",
			"input-logic":     conditions,
			"and":             conditions + conditionTail,
			"or":              conditions + conditionTail,
			"combine":         "data-in:operand{2}" + conditionTail,
			"operand":         "@dataset" + conditionTail,
		}},
	})
})

var bundleDialect = sync.OnceValue(func() *workflows.Dialect {
	return workflows.NewDialect(workflows.KindBundle, "", []workflows.Revision{
		{Version: "0.1", Changes: workflows.Table{
			"bundle-app":  "controls? coordinator+ @name",
			"controls":    "kick-off-time?",
			"coordinator": "app-path configuration? @name=name @critical?",
		}},
		{Version: "0.2", Changes: workflows.Table{
			"bundle-app":  "parameters? controls? coordinator+ @name",
			"coordinator": "app-path configuration? @name @critical? @enabled?",
		}},
	})
})
