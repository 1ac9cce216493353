// Package coord owns the languages of coordinators and bundles. It does no I/O of its
// own: included files come through an [Environment], and data is looked up through [Exists].
//
//	Bind                     bytes, Submission   ▶ *Coordinator   once per job
//	Coordinator.Seek, Next                       ▶ Tick           each nominal time
//	Coordinator.Materialize  nominal time        ▶ *Run           its instances
//	Coordinator.Check        Run, Exists         ▶ Readiness      until it is ready
//	Coordinator.Workflow     Run, its inputs     ▶ Submission     when it starts
//
// [BindBundle] gives the submissions of a bundle's coordinators. [Validate] and
// [ValidateBundle] check a file without properties. Every error of a definition is,
// or joins, a [*workflows.Error].
package coord

import _ "time/tzdata" // A schedule must not depend on the machine having the zones.

// Oozie's error codes, beside those of package workflows.
const (
	CodeUnreadable      = "E1001"
	CodePath            = "E1002"
	CodeAttribute       = "E1003"
	CodeExpression      = "E1004"
	CodeOutput          = "E1006"
	CodeRange           = "E1010"
	CodeInstance        = "E1021"
	CodeLogic           = "E1028"
	CodeBundleAttribute = "E1301"
	CodeBundlePath      = "E1302"
	CodeMemberTwice     = "E1304"
	CodeUnnamedMember   = "E1305"
	CodeNoMembers       = "E1318"
)

// Limits, far above real use.
const (
	// MaxInstances bounds the instances of one run, and those that latest or future looks through.
	MaxInstances = 100_000
	// MaxIncludes bounds the files that a coordinator includes.
	MaxIncludes = 100
)
